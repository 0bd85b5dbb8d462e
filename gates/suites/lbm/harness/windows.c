/* What the driver sees in a timed window. The harness opens a profiler range round each. */
#include "rig.h"

#include <string.h>

enum { MOST_WINDOWS = 8 };

typedef struct {
    const lk_mock_op *ops;
    size_t count;
} op_range;

static size_t find_windows(op_range windows[MOST_WINDOWS])
{
    const lk_mock_record record = lk_gate_mock()->record();
    size_t count = 0;
    for (size_t i = 0, start = 0; i < record.op_count; i++) {
        if (record.ops[i].kind != LK_OP_PROFILER)
            continue;
        if (strcmp(record.ops[i].name, "start") == 0) {
            start = i + 1;
            continue;
        }
        assert_true(count < MOST_WINDOWS);
        windows[count++] = (op_range){record.ops + start, i - start};
    }
    return count;
}

static size_t count_of(op_range window, lk_mock_op_kind kind)
{
    size_t count = 0;
    for (size_t i = 0; i < window.count; i++)
        count += window.ops[i].kind == kind;
    return count;
}

static lk_status judge_window(op_range window, const lk_bench_variant *variant, lk_error *err)
{
    const lk_mock_op *ops = window.ops, *end = ops + window.count;
    if (!count_of(window, LK_OP_LAUNCH) || window.count < 5)
        return lk_fail(err, LK_ERR_CHECK, "%s: the window is empty", variant->name);
    if (ops[0].kind != LK_OP_SYNC || ops[1].kind != LK_OP_HOST_FUNCTION)
        return lk_fail(err, LK_ERR_CHECK, "%s: the window does not start on an idle stream: %s",
                       variant->name, ops[0].line);
    if (end[-2].kind != LK_OP_HOST_FUNCTION || end[-1].kind != LK_OP_SYNC)
        return lk_fail(err, LK_ERR_CHECK, "%s: the window ends before its work: %s", variant->name,
                       end[-1].line);
    for (const lk_mock_op *op = ops; op < end; op++) {
        const bool reads =
            op->kind == LK_OP_DOWNLOAD || (op->kind == LK_OP_SYNC && op != ops && op != end - 1);
        if (op->kind == LK_OP_ALLOC || op->kind == LK_OP_FREE || (reads && variant->timing_only))
            return lk_fail(err, LK_ERR_CHECK, "%s: the window does more than step: %s",
                           variant->name, op->line);
        if (op->kind == LK_OP_LAUNCH && op->stream != ops[0].stream)
            return lk_fail(err, LK_ERR_CHECK, "%s: a launch is not on the synchronised stream: %s",
                           variant->name, op->line);
    }
    return LK_OK;
}

static lk_status judge_windows(const bench_rig *rig, lk_error *err)
{
    op_range windows[MOST_WINDOWS] = {0};
    assert_int_equal(find_windows(windows), rig->record.row_count);
    for (size_t i = 0; i < rig->record.row_count; i++)
        LK_TRY(judge_window(windows[i], &rig->bench.variants[rig->record.rows[i].variant], err));
    return LK_OK;
}

/* For the negative controls. */
static bool range_just_opened;
static lk_bench_phase *honest_window;

static lk_status note_range(void *device, bool on, lk_error *err)
{
    range_just_opened = on;
    return lk_device_profiler(device, on, err);
}

static lk_status skip_first_synchronisation(void *device, lk_error *err)
{
    const bool skip = range_just_opened;
    range_just_opened = false;
    return skip ? LK_OK : lk_device_sync(device, err);
}

static lk_status window_with_health_check(void *self, lk_bench_event *event, lk_error *err)
{
    LK_TRY(honest_window(self, event, err));
    return lk_lbm_check_health(((lk_lbm_trial *)self)->solver, err);
}

void windows_stand_between_synchronisations(void **state)
{
    (void)state;
    bench_rig *rig = rig_open();
    rig_run(rig);
    assert_true(rig->record.valid);
    assert_int_equal(rig->record.row_count, VARIANTS * REPEATS);
    lk_assert_ok(judge_windows(rig, LK_ERR));

    rig->bench.plan.repeats = rig->bench.plan.variant_count = 1;
    const lk_bench_target honest_target = rig->target;
    rig->target.profile = note_range;
    rig->target.synchronise = skip_first_synchronisation;
    rig_run(rig);
    lk_assert_fails(judge_windows(rig, LK_ERR), LK_ERR_CHECK, "does not start on an idle stream");

    rig->target = honest_target;
    honest_window = rig->bench.variants[PERIODIC].window;
    rig->bench.variants[PERIODIC].window = window_with_health_check;
    rig_run(rig);
    lk_assert_fails(judge_windows(rig, LK_ERR), LK_ERR_CHECK, "does more than step");
    rig_close(rig);
}

void only_a_and_e_read_in_their_windows(void **state)
{
    (void)state;
    enum { BASE_STEPS = 2, B = 1 };
    static const size_t reads[] = {BASE_STEPS, 0, 0, 1, 0};
    bench_rig *rig = rig_open();
    const lk_lbm_bench_options options = {.size = 10,
                                          .steps = BASE_STEPS,
                                          .repeats = 1,
                                          .schedule = LK_LBM_FUSED,
                                          .device = rig->device};
    lk_assert_ok(lk_lbm_bench_dfg(&options, false, &rig->bench, LK_ERR));
    rig_run(rig);
    assert_true(rig->record.valid);
    lk_assert_ok(judge_windows(rig, LK_ERR));
    op_range windows[MOST_WINDOWS] = {0};
    assert_int_equal(find_windows(windows), LK_COUNT(reads));
    for (size_t i = 0; i < LK_COUNT(reads); i++) {
        const lk_bench_variant *variant = &rig->bench.variants[i];
        const size_t waits = count_of(windows[i], LK_OP_SYNC) - 2;
        lk_assert(waits == reads[i], "%s waits for %zu reads, not %zu", variant->name, waits,
                  reads[i]);
        assert_int_equal(variant->timing_only, reads[i] == 0);
        assert_false(variant->force_history_valid);
    }

    /* Negative control: A's window under B's label. */
    lk_assert_fails(judge_window(windows[0], &rig->bench.variants[B], LK_ERR), LK_ERR_CHECK,
                    "does more than step");
    rig_close(rig);
}
