/* Assertions for solver tests, with no test framework. Include lockstep/assert.h for CMocka,
 * lockstep/gtest.hpp for GoogleTest or lockstep/catch2.hpp for Catch2. For another, define
 * LK_ASSERT_NO_COMPLAINT(text) to fail the running test unless `text`, evaluated once, is NULL.
 *
 * They wrap lockstep/compare.h, contract.h and sweep.h, where the rules are stated. `mock` is the
 * table from lk_mock_open, reset with `record` set. */
#ifndef LOCKSTEP_ASSERT_CORE_H
#define LOCKSTEP_ASSERT_CORE_H

#include <lockstep/compare.h>
#include <lockstep/contract.h>
#include <lockstep/testing.h>

/* ---- Conditions and statuses ---- */

/* Fails with the formatted message unless `condition` holds. */
#define lk_assert(condition, ...)                                                                  \
    LK_ASSERT_NO_COMPLAINT((condition) ? NULL : lk_assert_format(__VA_ARGS__))

/* `call` returns LK_OK. It passes LK_ERR where the function takes its lk_error:
 *     lk_assert_ok(rod_step(rod, 10, LK_ERR)); */
#define lk_assert_ok(call) LK_ASSERT_STATUS(#call, call, LK_OK, "")

/* `call` returns `status`, and its message contains `words`. */
#define lk_assert_fails(call, status, words) LK_ASSERT_STATUS(#call, call, status, words)

#define LK_ERR (lk_assert_error())

/* ---- Values. `got` and `want` point to `count` floats or `count` doubles. ---- */

#define lk_assert_same_bits(count, got, want) lk_assert_within_ulp(count, got, want, 0)

#define lk_assert_within_ulp(count, got, want, ulp)                                                \
    LK_ASSERT_HOLDS(#got " against " #want,                                                        \
                    lk_assert_values(count, LK_DTYPE_OF(got), got, LK_DTYPE_OF(want), want, ulp))

/* NaN in the same places, and not in all; the other values are not compared. */
#define lk_assert_same_nan_mask(count, got, want)                                                  \
    LK_ASSERT_HOLDS(#got " against " #want,                                                        \
                    lk_assert_masks(count, LK_DTYPE_OF(got), got, LK_DTYPE_OF(want), want))

/* The parity rule on two lk_array of any type and shape, and on two lk_arrays. */
#define lk_assert_same_array(got, want)                                                            \
    LK_ASSERT_HOLDS(#got " against " #want, lk_compare(got, want, NULL, NULL, LK_ERR))
#define lk_assert_parity(got, want)                                                                \
    LK_ASSERT_HOLDS(#got " against " #want, lk_compare_sets(got, want, NULL, NULL, LK_ERR))

/* ---- The mock's record ---- */

/* lk_assert_launch_order(mock, "halo", "step", "halo", "step"); */
#define lk_assert_launch_order(mock, ...)                                                          \
    do {                                                                                           \
        const char *const lk_kernels[] = {__VA_ARGS__};                                            \
        lk_assert_launch_list(mock, lk_kernels, LK_COUNT(lk_kernels));                             \
    } while (0)

#define lk_assert_launch_list(mock, kernels, count)                                                \
    LK_ASSERT_HOLDS("launch order",                                                                \
                    lk_contract_launch_order(LK_RECORD(mock), kernels, count, LK_ERR))

#define lk_assert_one_stream(mock)                                                                 \
    LK_ASSERT_HOLDS("one stream", lk_contract_one_stream(LK_RECORD(mock), LK_ERR))

#define lk_assert_buffer(mock, launch, pointer, buffer)                                            \
    LK_ASSERT_HOLDS(#buffer, lk_contract_buffer(LK_RECORD(mock), launch, pointer, buffer, LK_ERR))

#define lk_assert_swapped(mock, kernel, a, b)                                                      \
    LK_ASSERT_HOLDS("swapped buffers", lk_contract_swapped(LK_RECORD(mock), kernel, a, b, LK_ERR))

#define lk_assert_swapped_between(mock, first, second, a, b)                                       \
    LK_ASSERT_HOLDS("swapped buffers",                                                             \
                    lk_contract_swapped_between(LK_RECORD(mock), first, second, a, b, LK_ERR))

#define lk_assert_uploaded_once(mock, symbol, bytes, size)                                         \
    LK_ASSERT_HOLDS("one upload",                                                                  \
                    lk_contract_uploaded_once(LK_RECORD(mock), symbol, bytes, size, LK_ERR))

#define lk_assert_trace(mock, path)                                                                \
    LK_ASSERT_HOLDS("trace", lk_contract_trace(LK_RECORD(mock), path, LK_ERR))

#define lk_assert_no_findings(mock)                                                                \
    LK_ASSERT_HOLDS("no findings", lk_contract_no_findings(LK_RECORD(mock), LK_ERR))

#define lk_assert_finding(mock, kind, words)                                                       \
    LK_ASSERT_HOLDS("a finding", lk_test_expect_finding(LK_RECORD(mock), kind, words, LK_ERR))

#define lk_assert_no_calls(mock)                                                                   \
    LK_ASSERT_HOLDS("no driver call", lk_contract_no_calls(LK_RECORD(mock), LK_ERR))

#define lk_assert_no_leaks(mock) LK_ASSERT_HOLDS("no leaks", lk_contract_no_leaks(mock, LK_ERR))

/* `sweep` points to an lk_sweep, and `totals` to an lk_sweep_totals or is NULL. */
#define lk_assert_sweep(mock, sweep, totals)                                                       \
    LK_ASSERT_HOLDS("failure sweep", lk_test_sweep(mock, sweep, totals, LK_ERR))

/* Under `lockstep mock`, the running test accepts its findings of a kind, such as "leak", whose
 * message holds the pattern. */
#define lk_accept_findings(kind, pattern)                                                          \
    LK_ASSERT_HOLDS("accepted findings", lk_test_accept(kind, pattern, LK_ERR))

/* A view of the record, for the functions of lockstep/contract.h; valid until the next one. */
#define LK_RECORD(mock) (lk_assert_record(mock))

/* ---- What the macros are made of ---- */

LK_BEGIN_API

/* What these return belongs to the calling thread, and lasts until their next call. */
lk_error *lk_assert_error(void);
const lk_mock_record *lk_assert_record(const lk_mock *mock);
const char *lk_assert_format(const char *format, ...) LK_PRINTF(1, 2)
    __attribute__((returns_nonnull));

/* NULL if `status` and the message in LK_ERR are as wanted; else the complaint. Empties LK_ERR. */
const char *lk_assert_judge(const char *subject, lk_status status, lk_status wanted,
                            const char *words);

lk_status lk_assert_values(size_t count, lk_dtype got_type, const void *got, lk_dtype want_type,
                           const void *want, uint64_t ulp);
lk_status lk_assert_masks(size_t count, lk_dtype got_type, const void *got, lk_dtype want_type,
                          const void *want);

LK_END_API

#define LK_ASSERT_STATUS(subject, call, status, words)                                             \
    LK_ASSERT_NO_COMPLAINT(lk_assert_judge(subject, call, status, words))
#define LK_ASSERT_HOLDS(subject, call) LK_ASSERT_STATUS(subject, call, LK_OK, "")

#ifdef __cplusplus
constexpr lk_dtype lk_dtype_of(const float *)
{
    return LK_FLOAT32;
}
constexpr lk_dtype lk_dtype_of(const double *)
{
    return LK_FLOAT64;
}
#define LK_DTYPE_OF(values) lk_dtype_of(values)
#else
#define LK_DTYPE_OF(values) _Generic(*(values), float: LK_FLOAT32, double: LK_FLOAT64)
#endif

#endif
