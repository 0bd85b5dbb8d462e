/* A batch's results against the oracle's. */
#include <lockstep/euler_bench.h>

#include <lockstep/compare.h>
#include <lockstep/euler_oracle.h>

#include <inttypes.h>
#include <math.h>
#include <string.h>

lk_status lk_euler_expect(lk_euler_batch *batch, lk_arrays *expected, lk_error *err)
{
    lk_euler_oracle_update(batch);
    LK_TRY(lk_euler_batch_health(batch, err));
    const lk_array *results[] = {batch->output, batch->eigenvalues};
    for (size_t i = 0; i < LK_COUNT(results); i++) {
        const lk_array *from = results[i];
        lk_array *copy = NULL;
        LK_TRY(
            lk_arrays_add(expected, from->name, from->dtype, from->rank, from->shape, &copy, err));
        memcpy(copy->data, from->data, lk_array_bytes(from));
    }
    lk_euler_batch_clear(batch);
    return LK_OK;
}

typedef struct {
    uint64_t count;
    const lk_array *array; /* with `index`, where the difference is largest */
    size_t index;
    double difference, got, want;
} mismatch;

/* The parity rule ranks by ULP and keeps NaN apart; here a NaN is the largest difference of all. */
static void find_largest(const lk_array *got, const lk_array *want, mismatch *found)
{
    const size_t count = lk_array_count(got);
    for (size_t i = 0; i < count; i++) {
        const double a = lk_euler_get(got, i), b = lk_euler_get(want, i);
        const double difference = isnan(a - b) ? INFINITY : fabs(a - b);
        const bool differs = a != b || !signbit(a) != !signbit(b);
        if (differs && (!found->array || difference > found->difference))
            *found = (mismatch){found->count, got, i, difference, a, b};
    }
}

lk_status lk_euler_check(const lk_euler_batch *batch, const lk_arrays *expected, double accuracy,
                         lk_error *err)
{
    const lk_tolerance tolerance = {.atol = accuracy};
    const lk_array *results[] = {batch->output, batch->eigenvalues};
    mismatch found = {0};
    size_t total = 0;
    for (size_t i = 0; i < LK_COUNT(results); i++) {
        const lk_array *got = results[i], *want = lk_arrays_find(expected, got->name);
        if (!want)
            return lk_fail(err, LK_ERR_ARGUMENT, "nothing is expected of the %s", got->name);
        lk_difference difference;
        const lk_status status = lk_compare(got, want, &tolerance, &difference, err);
        if (status != LK_OK && (status != LK_ERR_CHECK || difference.mismatches == 0))
            return status;
        total += lk_array_count(got);
        found.count += difference.mismatches + difference.masked;
        if (difference.mismatches + difference.masked > 0)
            find_largest(got, want, &found);
    }
    if (found.count == 0)
        return LK_OK;

    char place[160], bound[48] = "";
    lk_euler_place(batch, found.array, found.index, place, sizeof place);
    if (accuracy > 0)
        snprintf(bound, sizeof bound, " by more than %g", accuracy);
    return lk_fail(err, LK_ERR_CHECK,
                   "%" PRIu64 " of %zu values differ from the oracle%s; the largest difference is "
                   "%.3g at %s: got %.17g%s, expected %.17g",
                   found.count, total, bound, found.difference, place, found.got,
                   isnan(found.got) ? " (what a value is until it is written)" : "", found.want);
}
