/* Stepping, and the rows of forces.csv and probes.csv that it leaves. */
#include "flow.h"

#include <stdarg.h>

size_t lk_lbm_body_columns(const lbm_flow *flow)
{
    return flow->units.reference_speed > 0 ? MOST_BODY_COLUMNS : DRAG;
}

static void LK_PRINTF(3, 4) add_column(lbm_flow *flow, lk_history *history, const char *format, ...)
{
    char *text = flow->column_text[flow->column_count];
    va_list args;
    va_start(args, format);
    vsnprintf(text, COLUMN_NAME_SIZE, format, args);
    va_end(args);
    flow->column_names[flow->column_count++] = text;
    history->columns++;
}

static lk_history *add_history(lbm_flow *flow, lk_simulation *simulation, const char *name,
                               uint64_t every, int *place)
{
    *place = (int)simulation->history_count++;
    lk_history *history = &simulation->histories[*place];
    *history = (lk_history){
        .name = name, .column_names = flow->column_names + flow->column_count, .every = every};
    add_column(flow, history, "step");
    add_column(flow, history, "time");
    return history;
}

static void describe_forces(lbm_flow *flow, lk_simulation *simulation)
{
    static const char *const names[MOST_BODY_COLUMNS] = {"fx", "fy", "torque", "cd", "cl"};
    lk_history *history =
        add_history(flow, simulation, "forces", flow->record_every, &flow->force_history);
    for (size_t i = 0; i < lk_lbm_body_columns(flow); i++)
        add_column(flow, history, "%s", names[i]);
    for (int body = 1; body < flow->setup.body_count; body++)
        for (size_t i = 0; i < lk_lbm_body_columns(flow); i++)
            add_column(flow, history, "%s_%d", names[i], body);
}

static void describe_probes(lbm_flow *flow, lk_simulation *simulation)
{
    static const char *const names[PROBE_COLUMNS] = {"p", "ux", "uy"};
    lk_history *history =
        add_history(flow, simulation, "probes", flow->probe_every, &flow->probe_history);
    for (size_t probe = 0; probe < flow->probe_count; probe++)
        for (size_t i = 0; i < PROBE_COLUMNS; i++)
            add_column(flow, history, "%s_%s", flow->probes[probe].name, names[i]);
    if (flow->has_dp)
        add_column(flow, history, "dp");
}

void lk_lbm_describe_histories(lbm_flow *flow, lk_simulation *simulation)
{
    flow->force_history = flow->probe_history = -1;
    if (flow->setup.body_count)
        describe_forces(flow, simulation);
    if (flow->probe_count || flow->has_dp)
        describe_probes(flow, simulation);
}

/* Forces and torques are for each unit of depth. */
static void convert_force(const lbm_flow *flow, lk_lbm_force force, double *values)
{
    const lk_lbm_units *units = &flow->units;
    const double speed = lk_lbm_speed_unit(units);
    const double unit = units->density * speed * speed * units->spacing;
    values[FORCE_X] = force.x * unit;
    values[FORCE_Y] = force.y * unit;
    values[TORQUE] = force.torque * unit * units->spacing;
    if (lk_lbm_body_columns(flow) <= DRAG)
        return;
    const double reference = units->density * units->reference_speed * units->reference_speed *
                             units->reference_length / 2;
    values[DRAG] = values[FORCE_X] / reference;
    values[LIFT] = values[FORCE_Y] / reference;
}

/* Records the steps after `from`, up to `to`, with one read of the device's history. */
static lk_status record_forces(lbm_flow *flow, uint64_t from, uint64_t to, lk_history *history,
                               lk_error *err)
{
    const size_t bodies = (size_t)flow->setup.body_count, every = flow->record_every;
    LK_TRY(lk_lbm_read_history(flow->solver, to - from, flow->forces, err));
    for (uint64_t step = (from / every + 1) * every; step <= to; step += every) {
        double row[MOST_FORCE_COLUMNS];
        row[COLUMN_STEP] = (double)step;
        row[COLUMN_TIME] = (double)step * flow->units.time_step;
        for (size_t body = 0; body < bodies; body++)
            convert_force(flow, flow->forces[(step - from - 1) * bodies + body],
                          row + FIRST_VALUE + body * lk_lbm_body_columns(flow));
        LK_TRY(lk_history_append(history, row, 1, err));
    }
    return LK_OK;
}

static lk_status record_probes(const lbm_flow *flow, uint64_t step, lk_history *history,
                               lk_error *err)
{
    double row[MOST_PROBE_COLUMNS] = {(double)step, (double)step * flow->units.time_step};
    double *values = row + FIRST_VALUE;
    for (size_t probe = 0; probe < flow->probe_count; probe++, values += PROBE_COLUMNS)
        LK_TRY(lk_lbm_sample(flow, &flow->probes[probe].stencil, values, err));
    if (flow->has_dp)
        LK_TRY(lk_lbm_sample_dp(flow, values, err));
    return lk_history_append(history, row, 1, err);
}

static uint64_t earlier(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static lk_status step_and_probe(const lbm_flow *flow, uint64_t step, uint64_t end,
                                lk_history *histories, lk_error *err)
{
    if (flow->probe_history < 0)
        return lk_lbm_step(flow->solver, end - step, err);
    while (step < end) {
        const uint64_t steps = earlier(end - step, flow->probe_every - step % flow->probe_every);
        LK_TRY(lk_lbm_step(flow->solver, steps, err));
        step += steps;
        if (step % flow->probe_every == 0)
            LK_TRY(record_probes(flow, step, &histories[flow->probe_history], err));
    }
    return LK_OK;
}

lk_status lk_lbm_advance(void *self, uint64_t done, uint64_t steps, lk_history *histories,
                         lk_error *err)
{
    lbm_flow *flow = self;
    for (uint64_t from = done, to; from < done + steps; from = to) {
        to = earlier(done + steps, from + flow->setup.history_steps);
        LK_TRY(step_and_probe(flow, from, to, histories, err));
        if (flow->force_history >= 0)
            LK_TRY(record_forces(flow, from, to, &histories[flow->force_history], err));
    }
    return LK_OK;
}
