/* What a device variant asks of the driver, and how it behaves when the driver refuses. */
#include "host/solver.h"
#include "suite.h"

#include <inttypes.h>

static const lk_euler_shape shape = {3, 4, 0, LK_FLOAT64};

static lk_status check_launches(const lk_mock_record *record, lk_euler_order order, lk_error *err)
{
    static const char *const kernels[][3] = {[LK_EULER_BATCHED] = {"lk_euler_derive_3d_kernel",
                                                                   "lk_euler_update_3d_kernel",
                                                                   "lk_euler_eigenvalue_3d_kernel"},
                                             [LK_EULER_PATCHWISE] = {"lk_euler_patch4_3d_kernel"},
                                             [LK_EULER_VOLUMEWISE] = {"lk_euler_volume_3d_kernel"}};
    LK_TRY(
        lk_contract_launch_order(record, kernels[order], order == LK_EULER_BATCHED ? 3 : 1, err));
    return lk_contract_one_stream(record, err);
}

/* Only the copying variants move data, and each value once. None allocates, and each waits once,
 * or once for each download. */
static lk_status check_traffic(const lk_mock_record *record, const lk_euler *solver, lk_error *err)
{
    const lk_euler_batch *batch = solver->batch;
    const bool copies = solver->variant.memory == LK_EULER_COPY;
    const uint64_t in = lk_array_bytes(batch->input) + batch->count * sizeof *batch->patches;
    const uint64_t out = lk_array_bytes(batch->output) + lk_array_bytes(batch->eigenvalues);
    const struct {
        lk_mock_op_kind kind;
        const char *what;
        uint64_t want;
    } totals[] = {{LK_OP_UPLOAD, "bytes uploaded", copies ? in : 0},
                  {LK_OP_DOWNLOAD, "bytes downloaded", copies ? out : 0},
                  {LK_OP_ALLOC, "bytes allocated", 0},
                  {LK_OP_SYNC, "waits", copies ? 2 : 1}};
    for (size_t i = 0; i < LK_COUNT(totals); i++) {
        uint64_t found = 0;
        for (const lk_mock_op *op = record->ops; op < record->ops + record->op_count; op++)
            if (op->kind == totals[i].kind)
                found += op->kind == LK_OP_SYNC ? 1 : op->bytes;
        if (found != totals[i].want)
            return lk_fail(err, LK_ERR_CHECK,
                           "expected %" PRIu64 " %s in an update, found %" PRIu64, totals[i].want,
                           totals[i].what, found);
    }
    return LK_OK;
}

static lk_status check_input_is_kept(const lk_mock_record *record, const lk_euler *solver,
                                     lk_error *err)
{
    const unsigned input =
        lk_gate_mock()->locate(solver->device.buffers[EULER_INPUT].address).buffer;
    for (size_t launch = 0; launch < lk_record_launch_count(record); launch++) {
        LK_TRY(lk_contract_buffer(record, launch, EULER_INPUT, input, err));
        const lk_mock_buffers written = lk_record_launch(record, launch)->written;
        if (written.count == 0)
            return lk_fail(err, LK_ERR_CHECK, "launch %zu wrote nothing", launch);
        for (size_t i = 0; i < written.count; i++)
            if (written.ids[i] == input)
                return lk_fail(err, LK_ERR_CHECK, "launch %zu wrote to the input", launch);
    }
    return LK_OK;
}

static lk_mock_record record_update(lk_euler *solver)
{
    lk_assert_ok(lk_euler_load(solver, LK_ERR));
    lk_gate_mock()->forget_ops();
    lk_assert_ok(lk_euler_update(solver, NULL, LK_ERR));
    return lk_gate_mock()->record();
}

void launch_contract(void **state)
{
    (void)state;
    lk_gate_mock_reset((lk_mock_options){.record = true});
    lk_device *device = open_device(true);
    for (size_t i = 0; i < LK_EULER_VARIANTS; i++) {
        const lk_euler_variant variant = lk_euler_variant_at(i);
        if (variant.engine != LK_EULER_DEVICE)
            continue;
        workload load = workload_create(shape, variant.layout, 2);
        lk_euler *solver = create_solver(variant, load.batch, device);
        const lk_mock_record record = record_update(solver);
        lk_error err;
        if (check_launches(&record, variant.order, &err) != LK_OK ||
            check_traffic(&record, solver, &err) != LK_OK ||
            check_input_is_kept(&record, solver, &err) != LK_OK)
            lk_gate_fail("%s: %s", describe(variant, shape), err.message);
        lk_euler_destroy(solver);
        assert_int_equal(lk_device_allocated(device), 0);
        workload_destroy(&load);
    }
    lk_device_close(device);
}

void launch_contract_rejects_altered_schedules(void **state)
{
    (void)state;
    lk_gate_mock_reset((lk_mock_options){.record = true, .allow = 1U << LK_FINDING_GLOBAL_RACE});
    lk_device *device = open_device(true);
    workload load = workload_create(shape, LK_EULER_AOS, 2);
    const lk_euler_variant variant = {.engine = LK_EULER_DEVICE, .memory = LK_EULER_COPY};
    lk_euler *solver = create_solver(variant, load.batch, device);
    const euler_device good = solver->device;

    solver->device.schedule.launches[0] = good.schedule.launches[1];
    solver->device.schedule.launches[1] = good.schedule.launches[0];
    lk_mock_record record = record_update(solver);
    lk_assert_fails(check_launches(&record, variant.order, LK_ERR), LK_ERR_CHECK,
                    "lk_euler_derive_3d_kernel");
    solver->device.schedule = good.schedule;

    solver->device.buffers[EULER_OUTPUT].bytes -= 8;
    record = record_update(solver);
    lk_assert_fails(check_traffic(&record, solver, LK_ERR), LK_ERR_CHECK, "bytes downloaded");

    solver->device.schedule.count = 1;
    solver->device.buffers[EULER_SCRATCH].address = good.buffers[EULER_INPUT].address;
    solver->geometry.scratch = solver->geometry.input;
    record = record_update(solver);
    lk_assert_fails(check_input_is_kept(&record, solver, LK_ERR), LK_ERR_CHECK,
                    "wrote to the input");
    solver->device.buffers[EULER_SCRATCH] = good.buffers[EULER_SCRATCH];

    lk_euler_destroy(solver);
    workload_destroy(&load);
    lk_device_close(device);
}

void refusals_make_no_call(void **state)
{
    (void)state;
    lk_device *device = open_device(true);
    workload load = workload_create(shape, LK_EULER_AOS, 2);
    lk_euler *refused = NULL;
    lk_euler *solver =
        create_solver((lk_euler_variant){.engine = LK_EULER_DEVICE}, load.batch, device);
    const uint64_t calls = lk_gate_mock()->record().calls;

    const lk_euler_variant soa = {.engine = LK_EULER_DEVICE, .layout = LK_EULER_SOA};
    lk_assert_fails(lk_euler_create(soa, load.batch, device, &refused, LK_ERR), LK_ERR_ARGUMENT,
                    "differ in layout");
    lk_euler_batch large = *load.batch;
    large.count = LK_EULER_MANAGED_LIMIT / lk_euler_patch_bytes(shape) + 1;
    const lk_euler_variant managed = {.engine = LK_EULER_DEVICE, .memory = LK_EULER_MANAGED};
    lk_assert_fails(lk_euler_create(managed, &large, device, &refused, LK_ERR), LK_ERR_ARGUMENT,
                    "up to 256 MiB");
    lk_assert_fails(lk_euler_fetch(solver, LK_ERR), LK_ERR_STATE, "no results");
    load.batch->patches[1].size = 0;
    lk_assert_fails(lk_euler_load(solver, LK_ERR), LK_ERR_ARGUMENT, "patch 1 has dt");
    lk_assert_fails(lk_euler_update(solver, NULL, LK_ERR), LK_ERR_STATE, "needs a load");
    assert_int_equal(lk_gate_mock()->record().calls, calls);

    load.batch->patches[1].size = 1;
    lk_assert_ok(lk_euler_load(solver, LK_ERR));
    assert_true(lk_gate_mock()->record().calls > calls);
    lk_euler_destroy(solver);
    workload_destroy(&load);
    lk_device_close(device);
}

typedef struct {
    lk_euler_variant variant;
    bool loses_a_buffer; /* the planted defect, on the path of a failed update */
} scenario;

static lk_status use_solver(const scenario *plan, lk_euler *solver, lk_error *err)
{
    LK_TRY(lk_euler_load(solver, err));
    const lk_status status = lk_euler_update(solver, NULL, err);
    if (status == LK_OK) {
        /* No kernel runs in a sweep, so the results are still NaN. */
        const lk_status fetched = lk_euler_fetch(solver, err);
        return fetched == LK_ERR_CHECK ? LK_OK : fetched;
    }
    if (lk_euler_fetch(solver, NULL) != LK_ERR_STATE ||
        lk_euler_update(solver, NULL, NULL) != LK_ERR_STATE)
        return lk_fail(err, LK_ERR_CHECK, "the solver went on after a failed update");
    if (plan->loses_a_buffer)
        solver->device.buffers[EULER_OUTPUT].address = 0;
    return status;
}

static lk_status whole_life(void *context, lk_error *err)
{
    const scenario *plan = context;
    lk_device *device = NULL;
    lk_euler_batch *batch = NULL;
    lk_euler *solver = NULL;
    lk_status status = lk_device_open(0, &device, err);
    if (status == LK_OK)
        status = lk_device_sync(device, err);
    if (status == LK_OK)
        status = lk_euler_batch_create(shape, plan->variant.layout, 1, &batch, err);
    if (status == LK_OK) {
        lk_euler_batch_seed(batch, SEED, 0.9);
        status = lk_euler_create(plan->variant, batch, device, &solver, err);
    }
    if (status == LK_OK)
        status = use_solver(plan, solver, err);
    lk_euler_destroy(solver);
    lk_euler_batch_destroy(batch);
    /* Closing the device would hide what the solver left on it. */
    if (device && lk_device_allocated(device) > 0)
        status = lk_fail(err, LK_ERR_CHECK, "the solver left %zu bytes on the device",
                         lk_device_allocated(device));
    lk_device_close(device);
    return status;
}

void failure_sweep(void **state)
{
    (void)state;
    /* Order and memory take separate paths, so each is covered once. */
    scenario plans[] = {{.variant = {.engine = LK_EULER_DEVICE,
                                     .order = LK_EULER_BATCHED,
                                     .memory = LK_EULER_RESIDENT}},
                        {.variant = {.engine = LK_EULER_DEVICE,
                                     .order = LK_EULER_PATCHWISE,
                                     .memory = LK_EULER_COPY}},
                        {.variant = {.engine = LK_EULER_DEVICE,
                                     .order = LK_EULER_VOLUMEWISE,
                                     .memory = LK_EULER_MANAGED}},
                        {.variant = {.engine = LK_EULER_HOST_INLINE, .order = LK_EULER_BATCHED}}};
    size_t runs = 0;
    for (size_t i = 0; i < LK_COUNT(plans); i++) {
        const lk_sweep sweep = {.scenario = whole_life, .context = &plans[i], .no_exec = true};
        lk_sweep_totals totals;
        lk_assert_sweep(lk_gate_mock(), &sweep, &totals);
        runs += totals.runs;
    }
    lk_gate_note("%zu runs", runs);
}

void failure_sweep_rejects_a_lost_buffer(void **state)
{
    (void)state;
    scenario plan = {{.engine = LK_EULER_DEVICE}, .loses_a_buffer = true};
    const lk_sweep sweep = {
        .scenario = whole_life, .context = &plan, .classes = 1U << LK_CALL_LAUNCH, .no_exec = true};
    lk_assert_fails(lk_sweep_run(lk_gate_mock(), &sweep, NULL, LK_ERR), LK_ERR_CHECK,
                    "left 2560 bytes on the device");
}
