/* The metrics of a finished run. */
#include "flow.h"

#include <lockstep/signal.h>

#include <math.h>
#include <stdlib.h>

/* A lift that swings by less than this share of the drag is round-off or a dying transient. */
static const double LEAST_SHEDDING = 1e-3;

static double window_start(const lbm_flow *flow)
{
    const double end = (double)lk_lbm_step_count(flow->solver) * flow->units.time_step;
    return flow->measure_from >= 0 && flow->measure_from < end ? flow->measure_from : 0.8 * end;
}

static void add_peak(lk_result *result, const char *name, lk_peak peak)
{
    char time_name[COLUMN_NAME_SIZE];
    snprintf(time_name, sizeof time_name, "%s_time", name);
    lk_result_metric(result, name, peak.value);
    lk_result_metric(result, time_name, peak.time);
}

static lk_signal dp_from(const lbm_flow *flow, const lk_history *histories, double from)
{
    const lk_history *probes = &histories[flow->probe_history];
    return lk_signal_of(probes, probes->columns - 1, from);
}

/* With periodic shedding the peaks are those of the last cycle, which is the most settled. */
static void measure_shedding(const lbm_flow *flow, const lk_history *histories, lk_result *result)
{
    const lk_history *forces = &histories[flow->force_history];
    lk_signal drag = lk_signal_of(forces, FIRST_VALUE + DRAG, window_start(flow));
    lk_signal lift = lk_signal_of(forces, FIRST_VALUE + LIFT, window_start(flow));
    const lk_cycles cycles = lk_signal_cycles(lift);
    const double swing =
        lk_signal_peak(cycles.last, 1).value - lk_signal_peak(cycles.last, -1).value;
    const bool sheds = flow->setup.inflow != LK_LBM_HALF_SINE && cycles.count &&
                       swing > LEAST_SHEDDING * fabs(lk_signal_mean(drag));
    if (sheds) {
        lift = drag = cycles.last;
        drag.values += DRAG - LIFT;
        lk_result_metric(result, "strouhal",
                         flow->units.reference_length / flow->units.reference_speed /
                             cycles.period);
    }
    const lk_peak lift_peak = lk_signal_peak(lift, 1);
    add_peak(result, "cd_max", lk_signal_peak(drag, 1));
    add_peak(result, "cl_max", lift_peak);
    if (sheds && flow->has_dp)
        lk_result_metric(
            result, "dp_half_period",
            lk_signal_at(dp_from(flow, histories, 0), lift_peak.time + cycles.period / 2));
    lk_history_exhibit(forces, FIRST_VALUE + DRAG, 2, "Drag and lift coefficients", result);
}

static lk_status measure_dp(const lbm_flow *flow, const lk_history *histories, lk_result *result,
                            lk_error *err)
{
    double at_end;
    LK_TRY(lk_lbm_sample_dp(flow, &at_end, err));
    const lk_signal dp = dp_from(flow, histories, window_start(flow));
    lk_result_metric(result, "dp", dp.count > 1 ? lk_signal_mean(dp) : at_end);
    lk_result_metric(result, "dp_end", at_end);
    return LK_OK;
}

/* The velocity across the middle of the cavity, at each cell along `axis`. */
static lk_status measure_centre_line(const lbm_flow *flow, int axis, lk_result *result,
                                     lk_error *err)
{
    const lk_lbm_box fluid = flow->levels[0].fluid;
    const int count = axis ? fluid.y1 - fluid.y0 : fluid.x1 - fluid.x0;
    double *values = calloc((size_t)count, sizeof *values);
    if (!values)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for the cavity's centre line");
    lk_status status = LK_OK;
    for (int i = 0; status == LK_OK && i < count; i++) {
        const double x = axis ? (fluid.x0 + fluid.x1 - 1) / 2.0 : fluid.x0 + i;
        const double y = axis ? fluid.y0 + i : (fluid.y0 + fluid.y1 - 1) / 2.0;
        lbm_stencil stencil;
        double found[PROBE_COLUMNS] = {0};
        if (lk_lbm_stencil_at(flow, x, y, &stencil))
            status = lk_lbm_sample(flow, &stencil, found, err);
        values[i] = found[axis ? VELOCITY_X : VELOCITY_Y];
    }
    const lk_signal line = {values, 1, (size_t)count, 0, 1};
    lk_result_metric(result, axis ? "u_min" : "v_min", lk_signal_peak(line, -1).value);
    lk_result_metric(result, axis ? "u_max" : "v_max", lk_signal_peak(line, 1).value);
    free(values);
    return status;
}

static void add_means(const lk_history *history, size_t end, double from, lk_result *result)
{
    for (size_t column = FIRST_VALUE; column < end; column++)
        lk_result_metric(result, history->column_names[column],
                         lk_signal_mean(lk_signal_of(history, column, from)));
}

lk_status lk_lbm_conclude(void *self, const lk_history *histories, lk_result *result, lk_error *err)
{
    const lbm_flow *flow = self;
    const double from = window_start(flow);
    lk_lbm_survey survey;
    LK_TRY(lk_lbm_take_survey(flow->solver, &survey, err));
    lk_result_context(result, "checksum", "%016llx", (unsigned long long)survey.checksum);
    lk_result_metric(result, "tau", flow->setup.tau);
    lk_result_metric(result, "mach_max", survey.greatest_mach.value);

    if (flow->force_history >= 0 || flow->probe_history >= 0)
        lk_result_metric(result, "measured_from", from);
    if (flow->force_history >= 0) {
        const lk_history *forces = &histories[flow->force_history];
        add_means(forces, forces->columns, from, result);
        if (lk_lbm_body_columns(flow) > DRAG)
            measure_shedding(flow, histories, result);
    }
    if (flow->probe_history >= 0)
        add_means(&histories[flow->probe_history], FIRST_VALUE + flow->probe_count * PROBE_COLUMNS,
                  from, result);
    if (flow->has_dp)
        LK_TRY(measure_dp(flow, histories, result, err));
    for (int axis = 0; axis < 2 && flow->setup.boundary == LK_LBM_CAVITY; axis++)
        LK_TRY(measure_centre_line(flow, axis, result, err));
    return LK_OK;
}
