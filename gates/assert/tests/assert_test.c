/* Each assertion accepts what is right, and fails on what is wrong with a message that says where
 * and why. The failing ones run in a second process, whose JUnit output is then read. */
#include "rod.h"

#include <lockstep/assert.h>
#include <lockstep/process.h>
#include <lockstep/trace.h>

#include <math.h>
#include <stdio.h>
#include <string.h>

#define TRACE "sound_rod.trace"
#define SWEEP(flaw) (&(lk_sweep){.scenario = rod_run, .context = &(rod_flaw){flaw}})

static const double plain[] = {1, 0, 3}, negative_zero[] = {1, -0.0, 3};
static const double masked[] = {1, NAN, 3}, all_masked[] = {NAN, NAN, NAN};
static const double infinite[] = {1, INFINITY, 3};
static const float one[] = {1}, two_ulp_more[] = {0x1.000004p0F};

static lk_array view(const double *values, size_t count)
{
    return lk_array_view("rod", LK_FLOAT64, 1, &count, (void *)values);
}

static const lk_mock *sound(void)
{
    return rod_recorded(ROD_SOUND);
}

static const lk_mock *unused(void)
{
    const lk_mock *mock = sound();
    lk_assert_ok(mock->reset(&(lk_mock_options){.record = true}, LK_ERR));
    return mock;
}

static lk_status refuse(lk_error *err)
{
    return lk_fail(err, LK_ERR_ARGUMENT, "a rod needs 3 cells");
}

static void compare_views(const double *got, size_t got_count, const double *want)
{
    lk_array found = view(got, got_count), wanted = view(want, 3);
    lk_assert_same_array(&found, &wanted);
}

static void compare_sets(const double *got, const double *want)
{
    lk_arrays found = {0}, wanted = {0};
    found.items[found.count++] = view(got, 3);
    wanted.items[wanted.count++] = view(want, 3);
    lk_assert_parity(&found, &wanted);
}

/* X(name, an assertion that must fail, what its message must hold) */
#define FAILURES(X)                                                                                \
    X(condition, lk_assert(plain[0] == 2, "cell %d is <cold> ]]>", 7), "cell 7 is <cold> ]]?")     \
    X(ok, lk_assert_ok(refuse(LK_ERR)), "refuse(LK_ERR): a rod needs 3 cells")                     \
    X(no_failure, lk_assert_fails(LK_OK, LK_ERR_ARGUMENT, "cells"), "succeeded, but should fail")  \
    X(other_words, lk_assert_fails(refuse(LK_ERR), LK_ERR_ARGUMENT, "tiles"), "needs 3 cells")     \
    X(other_status, lk_assert_fails(refuse(LK_ERR), LK_ERR_IO, "cells"), "found status 1")         \
    X(sign_of_zero, lk_assert_same_bits(3, negative_zero, plain), "[1]")                           \
    X(infinity, lk_assert_same_bits(3, infinite, infinite), "infinit")                             \
    X(no_values, lk_assert_same_bits(0, plain, plain), "nothing")                                  \
    X(only_nan, lk_assert_same_bits(3, all_masked, all_masked), "NaN")                             \
    X(other_type, lk_assert_same_bits(1, one, plain), "float32")                                   \
    X(ulp, lk_assert_within_ulp(1, two_ulp_more, one, 1), "2 ULP")                                 \
    X(mask, lk_assert_same_nan_mask(3, masked, plain), "1 of 3 places; first at [1]")              \
    X(whole_mask, lk_assert_same_nan_mask(3, all_masked, all_masked), "nothing to compare")        \
    X(shape, compare_views(plain, 2, plain), "shape")                                              \
    X(parity, compare_sets(masked, plain), "[1]")                                                  \
    X(other_kernel, lk_assert_launch_order(sound(), "step", "halo"), "launch 1: expected halo")    \
    X(extra_launch, lk_assert_launch_order(sound(), "step"), "launch 1: expected no more")         \
    X(missing_launch, lk_assert_launch_order(sound(), "*", "*", "*", "end"), "3: expected end")    \
    X(no_launch, lk_assert_one_stream(unused()), "the record holds no launch")                     \
    X(stream, lk_assert_one_stream(rod_recorded(ROD_CHANGES_STREAM)), "is not on the stream of")   \
    X(buffer, lk_assert_buffer(sound(), 1, 0, 1), "pointer 0: expected buffer 1, found buffer 2")  \
    X(no_pointer, lk_assert_buffer(sound(), 0, 2, 1), "has no pointer 2: it has 2")                \
    X(swap, lk_assert_swapped(rod_recorded(ROD_MISSES_A_SWAP), "step", 0, 1),                      \
      "not swapped between launch 1")                                                              \
    X(swap_of_nothing, lk_assert_swapped(sound(), "halo", 0, 1), "needs two launches of halo")     \
    X(swap_with_itself, lk_assert_swapped(sound(), "step", 0, 0), "as both pointer 0 and")         \
    X(swap_back, lk_assert_swapped_between(sound(), 0, 2, 0, 1), "and launch 2")                   \
    X(two_uploads, lk_assert_uploaded_once(rod_recorded(ROD_UPLOADS_TWICE), "rate", &rod_rate, 4), \
      "expected one upload to rate, found 2")                                                      \
    X(other_upload, lk_assert_uploaded_once(sound(), "rate", &(int){4}, 4),                        \
      "byte 0 of rate: expected 0x04, found 0x03")                                                 \
    X(trace, lk_assert_trace(rod_recorded(ROD_MISSES_A_SWAP), TRACE), TRACE)                       \
    X(findings, lk_assert_no_findings(rod_recorded(ROD_LEAKS)), "leak: ")                          \
    X(nothing_checked, lk_assert_no_findings(unused()), "no CUDA call has reached the mock")       \
    X(no_finding, lk_assert_finding(sound(), LK_FINDING_LEAK, ""), "leak, found none at all")      \
    X(other_finding, lk_assert_finding(rod_recorded(ROD_LEAKS), LK_FINDING_DOUBLE_FREE, ""),       \
      "found leak")                                                                                \
    X(calls, lk_assert_no_calls(sound()), "expected no driver call, found")                        \
    X(leak, lk_assert_no_leaks(rod_recorded(ROD_LEAKS)), "buffer 2")                               \
    X(sweep_leak, lk_assert_sweep(sound(), SWEEP(ROD_LEAKS_ON_FAILURE), NULL),                     \
      "when cuMemAlloc:2 fails: leak")                                                             \
    X(sweep_host_leak, lk_assert_sweep(sound(), SWEEP(ROD_LEAKS_HOST_MEMORY_ON_FAILURE), NULL),    \
      "fails: leak: host allocation 1")                                                            \
    X(sweep_double_free, lk_assert_sweep(sound(), SWEEP(ROD_FREES_TWICE_ON_FAILURE), NULL),        \
      "when cuMemAlloc:2 fails: double-free")                                                      \
    X(sweep_ignored, lk_assert_sweep(sound(), SWEEP(ROD_IGNORES_A_LAUNCH), NULL),                  \
      "when cuLaunchKernel:1 fails: the error did not reach the caller")                           \
    X(sweep_silent, lk_assert_sweep(sound(), SWEEP(ROD_FAILS_IN_SILENCE), NULL),                   \
      "when cuMemAlloc:2 fails: the scenario failed with no message")                              \
    X(sweep_empty, lk_assert_sweep(sound(), SWEEP(ROD_HAS_AN_EMPTY_BUFFER), NULL),                 \
      "with nothing failed: 1 of 3 allocations were empty")

#define DEFINE(name, assertion, words)                                                             \
    static void failing_##name(void **state)                                                       \
    {                                                                                              \
        (void)state;                                                                               \
        assertion;                                                                                 \
    }
#define AS_TEST(name, assertion, words) cmocka_unit_test(failing_##name),
#define AS_CLAIM(name, assertion, words) {"\"failing_" #name "\"", words},
FAILURES(DEFINE)

static void assertions_accept_equal_values(void **state)
{
    (void)state;
    lk_assert_fails(refuse(LK_ERR), LK_ERR_ARGUMENT, "3 cells");
    lk_assert_same_bits(3, masked, masked);
    lk_assert_within_ulp(1, two_ulp_more, one, 2);
    lk_assert_same_nan_mask(3, negative_zero, plain);
    compare_views(plain, 3, plain);
    compare_sets(masked, masked);
}

static void assertions_accept_a_sound_solver(void **state)
{
    (void)state;
    const lk_mock *mock = sound();
    lk_assert_launch_order(mock, "step", "st*", "_ZN4heat4stepEPiS0_");
    lk_assert_one_stream(mock);
    lk_assert_buffer(mock, 1, 0, lk_record_buffer(LK_RECORD(mock), 0, 1));
    lk_assert_swapped(mock, "step", 0, 1);
    lk_assert_swapped_between(mock, 1, 2, 0, 1);
    lk_assert_uploaded_once(mock, "rate", &rod_rate, sizeof rod_rate);
    lk_assert_no_findings(mock);
    lk_assert_no_leaks(mock);
    lk_assert_ok(lk_trace_write(LK_RECORD(mock), TRACE, LK_ERR));
    lk_assert_trace(sound(), TRACE);
    lk_assert_finding(rod_recorded(ROD_LEAKS), LK_FINDING_LEAK, "buffer");
    lk_assert_no_calls(unused());
}

static void a_sweep_fails_every_call_both_ways(void **state)
{
    (void)state;
    lk_sweep_totals totals;
    lk_assert_sweep(sound(), SWEEP(ROD_SOUND), &totals);
    assert_int_equal(totals.calls[LK_CALL_ALLOC], 2);
    assert_int_equal(totals.calls[LK_CALL_COPY], 1);
    assert_int_equal(totals.calls[LK_CALL_LAUNCH], 3);
    assert_int_equal(totals.host_allocations, 1);
    assert_int_equal(totals.runs, 2 + 2 * (7 + totals.calls[LK_CALL_CREATE]));
}

static void each_failure_reaches_junit_with_its_place_and_cause(void **state)
{
    (void)state;
    static const struct {
        const char *test, *words;
    } claims[] = {FAILURES(AS_CLAIM)};
    static lk_process_outcome child;
    lk_assert_ok(lk_trace_write(LK_RECORD(sound()), TRACE, LK_ERR));
    const lk_process failing = {
        .argv = (const char *[]){"/proc/self/exe", "failing", NULL},
        .environment = (const char *[]){"CMOCKA_MESSAGE_OUTPUT=xml", "CMOCKA_XML_FILE", NULL}};
    lk_assert_ok(lk_process_run(&failing, &child, LK_ERR));
    assert_int_equal(child.exit_code, LK_COUNT(claims));
    for (size_t i = 0; i < LK_COUNT(claims); i++) {
        char entry[4096];
        const char *start = strstr(child.out, claims[i].test);
        assert_non_null(start);
        snprintf(entry, sizeof entry, "%.*s", (int)(strstr(start, "</testcase>") - start), start);
        const char *failure = strstr(entry, "<failure>");
        lk_assert(failure && strstr(failure, claims[i].words) && strstr(failure, "assert_test.c:"),
                  "expected a failure with a line and \"%s\", found %s", claims[i].words, entry);
    }
}

static int remove_trace(void **state)
{
    (void)state;
    return remove(TRACE);
}

int main(int argc, char **argv)
{
    (void)argv;
    const struct CMUnitTest failing[] = {FAILURES(AS_TEST)};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(assertions_accept_equal_values),
        cmocka_unit_test(assertions_accept_a_sound_solver),
        cmocka_unit_test(a_sweep_fails_every_call_both_ways),
        cmocka_unit_test(each_failure_reaches_junit_with_its_place_and_cause),
    };
    return argc > 1 ? cmocka_run_group_tests(failing, NULL, NULL)
                    : cmocka_run_group_tests(tests, NULL, remove_trace);
}
