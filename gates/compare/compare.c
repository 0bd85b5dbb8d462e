#include <lockstep/compare.h>

#include "comparison.h"

static lk_status compare_pair(const lk_array *got, const lk_array *want,
                              const lk_tolerance *tolerance, lk_difference *found, lk_error *err)
{
    lk_comparison comparison;
    lk_status status = lk_comparison_begin(&comparison, got, want, tolerance, err);
    if (status == LK_OK) {
        lk_comparison_feed(&comparison, got->data, want->data, lk_array_count(got));
        status = lk_difference_verdict(&comparison.found, err);
    }
    *found = comparison.found;
    if (status == LK_ERR_CHECK && got->name[0])
        lk_error_prefix(err, "%s", got->name);
    return status;
}

lk_status lk_compare(const lk_array *got, const lk_array *want, const lk_tolerance *tolerance,
                     lk_difference *difference, lk_error *err)
{
    lk_difference unused;
    lk_difference *found = difference ? difference : &unused;
    LK_TRY(compare_pair(got, want, tolerance, found, err));
    return lk_require_values(found->compared, found->masked, err);
}

/* Every array of `set` has a name of its own, which `other` has too. */
static lk_status check_names(const lk_arrays *set, const lk_arrays *other, const char *absence,
                             lk_error *err)
{
    for (size_t i = 0; i < set->count; i++) {
        const char *name = set->items[i].name;
        if (lk_arrays_find(set, name) != &set->items[i])
            return lk_fail(err, LK_ERR_ARGUMENT, "two arrays of a set are called \"%s\"", name);
        if (!lk_arrays_find(other, name))
            return lk_fail(err, LK_ERR_CHECK, "array \"%s\" is %s", name, absence);
    }
    return LK_OK;
}

lk_status lk_compare_sets(const lk_arrays *got, const lk_arrays *want,
                          const lk_tolerance *tolerance, lk_difference *difference, lk_error *err)
{
    lk_difference unused, sum = {0};
    lk_difference *found = difference ? difference : &unused;
    *found = sum;
    LK_TRY(check_names(want, got, "missing", err));
    LK_TRY(check_names(got, want, "not expected", err));
    for (size_t i = 0; i < got->count; i++) {
        const lk_array *array = &got->items[i];
        LK_TRY(compare_pair(array, lk_arrays_find(want, array->name), tolerance, found, err));
        sum.compared += found->compared;
        sum.masked += found->masked;
        sum.tolerated += found->tolerated;
    }
    *found = sum;
    return lk_require_values(sum.compared, sum.masked, err);
}
