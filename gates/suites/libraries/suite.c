/* The stand-ins for NVIDIA's libraries: they answer as on a GPU, a bug in the use of each is caught
 * and named, and no correct program is accused. */
#include "answers.h"

#include <lockstep/assert.h>
#include <lockstep/faults.h>
#include <lockstep/gate.h>

#include <string.h>

typedef struct {
    const char *program;
    const char *kind;     /* of the finding */
    const char *words[3]; /* what its message must name */
} planted_bug;

/* A failed assertion jumps out of the gate, so the latest run's result is kept here. */
static lk_result *latest;

static lk_status run(const char *program, const char *variant, bool sweeps, lk_error *err)
{
    const lk_mock_program planted = {
        .argv = (const char *const[]){library_program("library_cases"), program, variant, NULL},
        .mock = {.devices = 3}};
    lk_result_destroy(latest);
    latest = lk_result_create("mock");
    assert_non_null(latest);
    const lk_status status =
        sweeps
            ? lk_faults_run(&(lk_faults){.program = planted}, latest, err)
            : lk_mock_run_program(&(lk_mock_run){.program = planted, .capture = true}, latest, err);
    if (status != LK_OK)
        skip_without_cpu_libraries(err->message);
    return status;
}

static void assert_clean(void)
{
    LK_EACH_CHECK (check, latest)
        lk_assert(check.status == LK_PASS, "the correct program: %s: %s", check.name,
                  check.message);
    assert_int_equal(lk_result_exit_code(latest), 0);
}

static bool names_all(const char *message, const planted_bug *bug)
{
    bool all = true;
    for (size_t i = 0; i < LK_COUNT(bug->words) && bug->words[i]; i++)
        all &= strstr(message, bug->words[i]) != NULL;
    return all;
}

static void check_twins(const planted_bug *bug, bool sweeps)
{
    lk_assert_ok(run(bug->program, "correct", sweeps, LK_ERR));
    assert_clean();
    lk_assert_ok(run(bug->program, "bug", sweeps, LK_ERR));
    assert_int_equal(lk_result_exit_code(latest), 1);
    LK_EACH_FINDING (finding, latest)
        if (strcmp(finding.kind, bug->kind) == 0 && names_all(finding.message, bug)) {
            lk_gate_note("%s: %s", bug->kind, finding.message);
            return;
        }
    const lk_finding_entry first = lk_result_get_finding(latest, 0);
    lk_gate_fail("expected a %s that names \"%s\" and the rest, found %s", bug->kind, bug->words[0],
                 first.kind ? first.message : "nothing");
}

static void bug_is_found(void **state)
{
    check_twins(*state, false);
}

static void bug_is_swept_up(void **state)
{
    check_twins(*state, true);
}

/* The program checks its own results, and with its bug they are those of another problem. */
static void results_are_right(void **state)
{
    const planted_bug *bug = *state;
    lk_assert_ok(run(bug->program, "correct", false, LK_ERR));
    assert_clean();
    lk_assert_ok(run(bug->program, "bug", false, LK_ERR));
    assert_int_equal(lk_result_exit_code(latest), 1);
    LK_EACH_CHECK (check, latest)
        if (strcmp(check.name, "program") == 0)
            assert_non_null(strstr(check.message, "exited with 1"));
}

static void a_missing_function_is_unjudged_only_when_called(void **state)
{
    (void)state;
    lk_error err;
    lk_assert_ok(run("function_that_the_mock_lacks", "correct", false, LK_ERR));
    assert_int_equal(lk_result_exit_code(latest), 0);
    assert_int_equal(run("function_that_the_mock_lacks", "bug", false, &err), LK_ERR_UNAVAILABLE);
    assert_non_null(strstr(err.message, "cublasDtpttr is not supported"));
}

#define GATE(prefix, body, name, kind, ...)                                                        \
    {                                                                                              \
        prefix #name, body, LK_ON_HOST, &(const planted_bug)                                       \
        {                                                                                          \
            #name, kind,                                                                           \
            {                                                                                      \
                __VA_ARGS__                                                                        \
            }                                                                                      \
        }                                                                                          \
    }
#define FOUND(...) GATE("finds_", bug_is_found, __VA_ARGS__)

static const lk_gate gates[] = {
    LK_GATE(libraries_answer_as_on_a_gpu, LK_ON_ANY_DEVICE),
    LK_GATE(one_wrong_answer_is_caught, LK_ON_MOCK),
    LK_GATE(a_sum_must_agree_to_its_digits, LK_ON_HOST),
    LK_GATE(a_missing_function_is_unjudged_only_when_called, LK_ON_HOST),

    GATE("", results_are_right, transforms_equal_direct_sums, "", ""),
    GATE("", results_are_right, factors_solve_their_systems, "", ""),

    FOUND(cublas_on_the_wrong_stream, "stream-race", "cublasDaxpy on stream 2", "cudaMemcpyAsync"),
    FOUND(cusolver_on_the_wrong_stream, "stream-race", "cusolverDnDpotrf on stream 2"),
    FOUND(cusparse_on_the_wrong_stream, "stream-race", "cusparseSpMV on stream 2"),
    FOUND(cufft_on_the_wrong_stream, "stream-race", "cufftExecZ2Z on stream 2"),
    FOUND(curand_on_the_wrong_stream, "stream-race", "curandGenerateUniformDouble on stream 2"),
    FOUND(nccl_on_the_wrong_stream, "stream-race", "ncclAllReduce on the default stream"),
    FOUND(one_process_on_the_wrong_stream, "stream-race", "ncclAllReduce on the default stream"),
    FOUND(part_on_the_wrong_stream, "stream-race", "ncclAllGather on the default stream"),
    FOUND(sparse_solver_on_the_wrong_stream, "stream-race", "cusolverSpDcsrlsvqr on stream 2"),
    FOUND(workspace_overlaps_other_work, "stream-race", "cusolverDnDgetrf", "cudaMemsetAsync"),
    FOUND(complex_scalar_is_misaligned, "out-of-bounds", "alpha is not aligned to 16 bytes"),
    FOUND(steps_overlap, "stream-race", "cublasDscal on stream 2", "offset 16"),
    FOUND(long_steps_meet, "stream-race", "cublasDscal on stream 2", "offset 16784"),
    FOUND(halo_is_read_during_its_exchange, "stream-race", "cusparseSpMV", "offset 16"),
    FOUND(workspace_is_shared_by_two_streams, "stream-race", "cusparseSpMV on stream 2",
          "cusparseSpMV on stream 1"),
    FOUND(generator_is_shared_by_two_streams, "stream-race", "the state of a cuRAND generator"),
    FOUND(captured_call_runs_at_each_launch, "stream-race", "cublasDscal on stream 2"),
    FOUND(product_overlaps_its_factor, "global-race", "cublasDgemv", "y over its input x"),
    FOUND(vectors_overlap_with_a_shift, "global-race", "cublasDaxpy", "y over its input x"),
    FOUND(sparse_product_in_place, "global-race", "cusparseSpMV", "in place"),
    FOUND(managed_product_is_read_too_early, "host-race", "cublasDdot"),

    FOUND(unwritten_triangle_is_factored, "uninitialized", "cusolverDnDpotrf", "offset 16"),
    FOUND(unwritten_element_is_sent_and_summed, "uninitialized", "ncclAllReduce", "offset 40"),
    FOUND(unwritten_sum_is_added_to, "uninitialized", "cublasDgemv", "argument y"),
    FOUND(spectrum_is_used_after_its_inverse, "uninitialized", "cufftExecZ2D", "argument idata"),
    FOUND(diagonals_are_used_after_their_solve, "uninitialized", "InterleavedBatch", "argument du"),
    FOUND(upper_diagonal_lacks_its_zero, "out-of-bounds", "cusparseDgtsv2", "argument du"),
    FOUND(workspace_is_counted_in_bytes, "out-of-bounds", "cusolverDnDgetrf", "workspace"),
    FOUND(leading_dimension_is_too_large, "out-of-bounds", "cublasDgemv", "argument a", "40 bytes"),
    FOUND(host_scalar_in_device_mode, "out-of-bounds", "cublasDscal", "argument alpha"),
    FOUND(column_is_outside_the_matrix, "out-of-bounds", "cusparseSpMV", "index 3 at entry 1"),
    FOUND(transform_in_place_lacks_padding, "out-of-bounds", "cufftExecD2Z", "48 bytes"),
    FOUND(operand_is_on_another_device, "out-of-bounds", "cublasDscal", "without peer access"),
    FOUND(batch_names_a_freed_matrix, "use-after-free", "cublasDgetrfBatched", "argument a"),
    FOUND(destroyed_handle_is_used, "use-after-free", "cublasSetStream", "cuBLAS handle"),
    FOUND(leaked_handle, "handle-leak", "made by cublasCreate"),
    FOUND(handle_after_a_reset, "handle-leak", "made by cublasCreate"),
    FOUND(threads_disagree_on_a_count, "contract", "all-reduce of 8 bytes",
          "all-reduce of 16 bytes"),
    FOUND(product_is_added_to_another_pattern, "contract", "cusparseSpGEMM_compute", "pattern"),
    FOUND(handle_is_of_another_device, "contract", "cublasDscal", "made on device 0"),
    FOUND(unchecked_bad_argument, "ignored-error", "CUBLAS_STATUS_INVALID_VALUE",
          "leading dimension of a is 1"),
    GATE("sweep_finds_", bug_is_swept_up, unchecked_call, "ignored-error", "cublasDscal"),
};

LK_SUITE("libraries", gates)
