#include <internal/bench_job.h>

#include <lockstep/euler_bench.h>

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *patch_list, *variant_list;
static lk_words libraries;
static int64_t samples, dims = 3, patch_size = 8, aux, seed = 1;
static int precision = 1;
static double accuracy, cfl = 0.9;
static bool trap_fpe, wants_list;

static const lk_option options[] = {
    {"--patches", "N,N...", OPTION_TEXT, &patch_list,
     .help = "patches of each batch (default 32,256; on the mock 4)"},
    {"--variants", "LIST", OPTION_TEXT, &variant_list,
     .help = "names, or words of names such as device-resident (default all)"},
    {"--list", NULL, OPTION_QUERY, &wants_list, .help = "print the chosen variants and stop"},
    {"--samples", "N", OPTION_INTEGER, &samples,
     .help = "timed updates of each variant (default 10; on the mock 3)", .least = 1, .most = 1e5},
    {"--accuracy", "A", OPTION_NUMBER, &accuracy,
     .help = "allowed absolute difference from the oracle (default 0: the same bits)", .least = 0,
     .most = 1e300},
    {"--dims", "2|3", OPTION_INTEGER, &dims, .help = "dimensions (default 3)", .least = 2,
     .most = 3},
    {"--patch-size", "P", OPTION_INTEGER, &patch_size, .help = "volumes along an axis (default 8)",
     .least = 1, .most = 1e6},
    {"--aux", "N", OPTION_INTEGER, &aux, .help = "auxiliary values a volume (default 0)",
     .least = 0, .most = 1e6},
    {"--precision", "fp32|fp64", OPTION_CHOICE, &precision, .help = "(default fp64)"},
    {"--cfl", "C", OPTION_NUMBER, &cfl, .help = "scales dt; up to 1 is stable (default 0.9)",
     .least = 1e-3, .most = 1e6},
    {"--seed", "N", OPTION_INTEGER, &seed, .help = "of the input (default 1)", .least = 0,
     .most = 0x1p53},
    {"--trap-fpe", NULL, OPTION_FLAG, &trap_fpe,
     .help = "fail a host kernel on an invalid operation, division by zero or overflow"},
    {"--kernels", "FILE.so", OPTION_TEXTS, &libraries, .help = "add your own kernels"},
    {0}};

static lk_status parse_patches(const char *list, size_t *counts, lk_error *err)
{
    size_t n = 0;
    for (const char *at = list;; at++) {
        char *end = NULL;
        at += strspn(at, " ");
        const unsigned long long count = strtoull(at, &end, 10);
        end += strspn(end, " ");
        if (!isdigit((unsigned char)*at) || (*end && *end != ',') || count < 1 ||
            count > LK_EULER_MAX_PATCHES)
            return lk_fail(err, LK_ERR_ARGUMENT,
                           "--patches takes whole numbers from 1 to %d, separated by commas, not "
                           "'%.*s'",
                           LK_EULER_MAX_PATCHES, (int)strcspn(at, ","), at);
        if (n == LK_EULER_MAX_BATCHES)
            return lk_fail(err, LK_ERR_ARGUMENT, "--patches takes at most %zu numbers", n);
        counts[n++] = count;
        at = end;
        if (!*at)
            return LK_OK;
    }
}

static bool needs_device(const lk_euler_bench *bench)
{
    const lk_euler_kernel *kernel = NULL;
    for (size_t i = 0; (kernel = lk_euler_bench_selected(bench, i)); i++)
        if (kernel->on_device)
            return true;
    return false;
}

static lk_status choose_kernels(lk_euler_bench *bench, lk_error *err)
{
    for (size_t i = 0; i < libraries.count; i++)
        LK_TRY(lk_euler_bench_load(bench, libraries.items[i], err));
    return variant_list ? lk_euler_bench_select(bench, variant_list, err) : LK_OK;
}

static lk_status measure(lk_euler_bench *bench, bench_job *job, lk_invocation *call, lk_error *err)
{
    lk_euler_settings settings = {
        .shape = {(int)dims, (int)patch_size, (int)aux, precision ? LK_FLOAT64 : LK_FLOAT32},
        .accuracy = accuracy,
        .cfl = cfl,
        .seed = (uint64_t)seed,
        .trap_fpe = trap_fpe};
    LK_TRY(lk_euler_shape_check(settings.shape, err));
    if (patch_list)
        LK_TRY(parse_patches(patch_list, settings.patches, err));

    job->host_only = !needs_device(bench);
    LK_TRY(bench_begin(job, call, err));
    if (!job->host_only && !job->device && !job->plan_only) {
        if (variant_list)
            return lk_fail(err, LK_ERR_ARGUMENT, "--device cpu cannot run device variants");
        LK_TRY(lk_euler_bench_select(bench, "host", err));
    }
    if (!patch_list)
        LK_TRY(parse_patches(job->on_mock ? "4" : "32,256", settings.patches, err));
    settings.samples = samples ? (size_t)samples : job->on_mock ? 3 : 10;

    const lk_bench_plan *plan = NULL;
    LK_TRY(lk_euler_bench_plan(bench, &settings, job->device, &plan, err));
    return bench_execute(job, plan, err);
}

static lk_status run_rank(lk_euler_bench *bench, const lk_ranks *ranks, lk_invocation *call,
                          lk_error *err)
{
    bench_job job = {.allow_cpu = true,
                     .by_rank = true,
                     .local_rank = ranks->local_rank,
                     .silent = ranks->rank != 0,
                     .own_output = true,
                     .gpu_wall_seconds = 600};
    lk_status status = choose_kernels(bench, err);
    if (status == LK_OK && !wants_list)
        status = measure(bench, &job, call, err);
    status = lk_euler_bench_finish(bench, status, err);
    if (status == LK_OK && !job.silent && wants_list) {
        call->no_verdict = true;
        const lk_euler_kernel *kernel = NULL;
        for (size_t i = 0; (kernel = lk_euler_bench_selected(bench, i)); i++)
            puts(kernel->name);
    } else if (status == LK_OK && !job.silent && !job.plan_only) {
        lk_euler_bench_report(bench, &job.record, call->result, stdout);
    }
    bench_end(&job);
    return status;
}

static lk_status run(lk_invocation *call, lk_error *err)
{
    lk_ranks ranks;
    LK_TRY(lk_ranks_open(&ranks, err));
    lk_euler_bench *bench = NULL;
    /* With no bench the others cannot be told; leaving MPI unfinished has the launcher end them. */
    LK_TRY(lk_euler_bench_create(&ranks, &bench, err));
    lk_status status = run_rank(bench, &ranks, call, err);
    lk_euler_bench_destroy(bench);

    /* Rank 0 knows of every failure and exits for all ranks. Were another rank to fail first, the
     * launcher would kill rank 0 before it had written the result. */
    if (ranks.rank != 0) {
        call->no_verdict = true;
        status = LK_OK;
    }
    lk_ranks_close(&ranks);
    return status;
}

const lk_command lk_command_bench_euler = {
    .name = "bench euler",
    .summary = "Time the Euler patch kernels, and check every sample against the oracle",
    .details = "Compute time is that of the loops or kernels; launch time is the whole call, with\n"
               "any copies. --device cpu runs the host variants alone. Under mpirun the patches\n"
               "are split over the ranks. On a GPU, --max-wall-seconds defaults to 600.",
    .example = "lockstep bench euler --patches 64,512 --variants host-inline,device-resident",
    .options = options,
    .shared_options = bench_options,
    .runs_on_ranks = true,
    .run = run};
