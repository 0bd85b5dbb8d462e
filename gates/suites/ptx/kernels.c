/* Runs the whole kernels. */
#include "answers.h"
#include "gates.h"

#include <lockstep/assert.h>
#include <lockstep/device.h>
#include <lockstep/gate.h>
#include <lockstep/random.h>

#include <inttypes.h>
#include <stdio.h>

extern const unsigned char plain_optimised[], plain_debug[], library_75[], library_90[];

enum { SEED = 77, WORDS = 4096, FUNCTION_CASES = 32, FUNCTIONS = 16 };

typedef struct {
    const char *name;
    lk_launch_shape shape;
} whole_kernel;

static const whole_kernel plain_kernels[] = {
    {"exact_functions", {.grid = {8}, .block = {128}}},
    {"local_arrays", {.grid = {3}, .block = {100}}},
    {"calls", {.grid = {2}, .block = {96}}},
    {"spin_lock", {.grid = {3}, .block = {64}}},
    {"waiting_blocks", {.grid = {9}, .block = {96}}},
    {"reduction", {.grid = {13}, .block = {256}, .shared_bytes = 256 * sizeof(double)}},
    {"divergence", {.grid = {4}, .block = {128}}},
    {"vectors_and_halves", {.grid = {4}, .block = {128}}},
    {"heap", {.grid = {2}, .block = {64}}},
    {0}};

static const whole_kernel library_kernels[] = {
    {"group_tiles", {.grid = {4}, .block = {128}}},
    {"grid_sync", {.grid = {6}, .block = {128}, .cooperative = true}},
    {"block_primitives", {.grid = {4}, .block = {128}}},
    {"ordered_atomics", {.grid = {7}, .block = {64}}},
    {"pipelined_copies", {.grid = {4}, .block = {128}}},
    {"split_barriers", {.grid = {4}, .block = {128}}},
    {0}};

static const struct {
    const char *name;
    const unsigned char *image;
    const whole_kernel *kernels;
} builds[] = {{"optimised", plain_optimised, plain_kernels},
              {"debug", plain_debug, plain_kernels},
              {"compute_75", library_75, library_kernels},
              {"compute_90", library_90, library_kernels}};

typedef struct {
    lk_device *device;
    lk_device_ptr d_in, d_out;
    uint64_t words[WORDS];
} kernel_rig;

static void start(kernel_rig *run, uint64_t seed)
{
    lk_random random = {seed};
    for (size_t i = 0; i < WORDS; i++)
        run->words[i] = lk_random_next(&random);
    run->device = answers_device();
    lk_assert_ok(
        lk_device_alloc_from(run->device, run->words, sizeof run->words, &run->d_in, LK_ERR));
    lk_assert_ok(
        lk_device_alloc(run->device, LK_MEMORY_DEVICE, sizeof run->words, &run->d_out, LK_ERR));
}

/* A view of the first `count` words that the kernel leaves. */
static lk_array launch(kernel_rig *run, const void *image, const whole_kernel *whole, size_t count)
{
    lk_module module;
    lk_kernel kernel;
    lk_assert_ok(lk_device_load(run->device, image, &module, LK_ERR));
    lk_assert_ok(lk_device_kernel(run->device, module, &kernel, LK_ERR, "%s", whole->name));
    lk_assert_ok(lk_device_fill(run->device, run->d_out, 0, sizeof run->words, LK_ERR));
    lk_assert_ok(lk_device_launch(run->device, &kernel, whole->shape,
                                  (void *[]){&run->d_in, &run->d_out}, LK_ERR));
    lk_assert_ok(
        lk_device_download(run->device, run->words, run->d_out, sizeof run->words, LK_ERR));
    return lk_array_view("", LK_UINT64, 1, &count, run->words);
}

void kernels_give_gpu_bits(void **state)
{
    (void)state;
    kernel_rig run;
    size_t count = 0;
    start(&run, SEED);
    for (size_t i = 0; i < LK_COUNT(builds); i++) {
        for (const whole_kernel *whole = builds[i].kernels; whole->name; whole++, count++) {
            char name[64];
            snprintf(name, sizeof name, "kernel-%s-%s", whole->name, builds[i].name);
            const lk_array answers = launch(&run, builds[i].image, whole, WORDS);
            answers_keep(name, &answers);
            lk_gate_golden(name, lk_checksum(&answers));
        }
    }
    lk_device_close(run.device);
    lk_gate_note("%zu builds of kernels", count);
}

/* The negative control: a kernel whose result ignored its data would match any executor. */
void altered_inputs_are_noticed(void **state)
{
    (void)state;
    kernel_rig usual, altered;
    start(&usual, SEED);
    start(&altered, SEED + 1);
    for (size_t i = 0; i < LK_COUNT(builds); i++) {
        for (const whole_kernel *whole = builds[i].kernels; whole->name; whole++) {
            const lk_array a = launch(&usual, builds[i].image, whole, WORDS);
            const lk_array b = launch(&altered, builds[i].image, whole, WORDS);
            lk_assert(lk_checksum(&a) != lk_checksum(&b), "%s (%s) ignores its input", whole->name,
                      builds[i].name);
        }
    }
    lk_device_close(altered.device);
    lk_device_close(usual.device);
}

/* The toolkit documents up to 5 ulp for these in single precision and 10 in double, and the mock's
 * result has an error of its own; but the two run the same code, so they should stay well within.
 */
void library_functions_are_close(void **state)
{
    (void)state;
    enum { EACH_TYPE = FUNCTIONS * FUNCTION_CASES, BOTH_TYPES = 2 * EACH_TYPE, MOST_ULP = 5 };
    static const whole_kernel whole = {"approximate_functions",
                                       {.grid = {FUNCTIONS}, .block = {FUNCTION_CASES}}};
    kernel_rig run;
    lk_arrays recorded = {0};
    start(&run, SEED);
    const lk_array answers = launch(&run, plain_optimised, &whole, BOTH_TYPES);
    lk_device_close(run.device);
    answers_keep("functions", &answers);
    const uint64_t *want = answers_recorded("functions", BOTH_TYPES, &recorded);
    size_t same = 0;
    for (size_t i = 0; i < BOTH_TYPES; i++) {
        lk_assert(
            answers_close(i < EACH_TYPE ? VALUE_F64 : VALUE_F32, run.words[i], want[i], MOST_ULP),
            "function %zu, case %zu, gives 0x%" PRIx64 ", and an H100 0x%" PRIx64,
            i / FUNCTION_CASES % FUNCTIONS, i % FUNCTION_CASES, run.words[i], want[i]);
        same += run.words[i] == want[i];
    }
    lk_gate_note("%zu of %d results have the H100's bits", same, BOTH_TYPES);
    lk_arrays_free(&recorded);
}

void inexact_results_are_noticed(void **state)
{
    (void)state;
    const lk_gate_mutant mutants[] = {
        {"approximate_forms_are_close", "pattern_0", "rcp.approx.f32 %d, %a;",
         "rcp.approx.f32 %d, %a; mul.rn.f32 %d, %d, 0f3F800008;", "rcp.approx.f32 of 0x"},
        {"library_functions_are_close", "approximate_functions", "fma.rn.f64", "fma.rm.f64",
         ", and an H100 0x"}};
    for (size_t i = 0; i < LK_COUNT(mutants); i++)
        lk_gate_rejects_mutant(&mutants[i]);
    lk_gate_note("a reciprocal that is 8 ulp too large, and functions that round down throughout");
}
