#include <internal/diff.h>

#include "inquiry.h"

#include <internal/compare_rules.h>
#include <inttypes.h>

static void add_verdict(const lk_inquiry *found, lk_result *result)
{
    lk_result_metric(result, "launches", (double)found->launches[LK_NEW]);
    lk_result_metric(result, "base_launches", (double)found->launches[LK_BASE]);
    if (found->difference.length) {
        lk_result_metric(result, "first_launch", (double)found->launch);
        lk_result_finding(result, "difference", "%s", lk_text_string(&found->difference));
        lk_result_check(result, "values", LK_FAIL, "%s", lk_text_string(&found->difference));
        return;
    }
    lk_result_check(result, "values", LK_PASS,
                    "%" PRIu64 " launches against %" PRIu64 ": %" PRIu64
                    " outputs have the same bits, and %" PRIu64 " are within the tolerance",
                    found->launches[LK_NEW], found->launches[LK_BASE], found->equal,
                    found->tolerated);
    if (found->unmatched[LK_BASE] || found->unmatched[LK_NEW])
        lk_result_check(result, "unmatched", LK_SKIP,
                        "%" PRIu64 " launches and transfers of this run, and %" PRIu64
                        " of the base, have no partner, and count only through what follows them",
                        found->unmatched[LK_NEW], found->unmatched[LK_BASE]);
}

static lk_status judge(lk_inquiry *found, const lk_history_run runs[LK_SIDES], lk_text *listing,
                       lk_result *result, lk_error *err)
{
    const bool differs = found->difference.length > 0;
    if (differs && found->needs_type)
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "a tolerance needs the buffer's type, which nothing shows; give --dtype. %s",
                       lk_text_string(&found->difference));
    if (!differs)
        LK_TRY(lk_rules_check_used(found->rules, found->rule_used, "kernel or buffer", err));
    LK_EACH_SIDE (side)
        if (runs[side].ended.exit_code != 0)
            lk_result_check(result, side == LK_BASE ? "base" : "program", LK_FAIL, "%s",
                            runs[side].ended.ending);
    if (!differs && (!found->launches[LK_BASE] || !found->launches[LK_NEW] ||
                     !(found->equal + found->tolerated)))
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "nothing could be compared, as no output of this run's %" PRIu64
                       " launches has its like among the base's %" PRIu64
                       "; give both the same case",
                       found->launches[LK_NEW], found->launches[LK_BASE]);
    add_verdict(found, result);
    lk_inquiry_draw(found, "values", listing, result);
    return LK_OK;
}

lk_status lk_diff_run(const lk_diff *diff, lk_text *listing, lk_result *result, lk_error *err)
{
    LK_TRY(lk_rules_check(&diff->rules, err));
    lk_run_series series = {0};
    lk_history_run runs[LK_SIDES] = {{.program = diff->program}, {.program = diff->program}};
    runs[LK_BASE].program.argv = diff->base;
    lk_inquiry inquiry = {.rules = &diff->rules,
                          .rule_used = lk_zeroed(diff->rules.rule_count),
                          .type = diff->type,
                          .base_words = "the base"};
    lk_result_expect_findings(result);
    if (!diff->on_gpu)
        lk_result_context(result, "device", "mock driver");
    lk_status status = diff->on_gpu
                           ? lk_launcher_open_on_gpu(&series.launcher, &diff->program, NULL, err)
                           : lk_launcher_open(&series.launcher, &diff->program, err);
    for (size_t side = 0; side < LK_SIDES && status == LK_OK; side++) {
        lk_error why;
        if (lk_history_run_alone(&series, &runs[side], &why) != LK_OK)
            status =
                lk_fail(err, why.status, "%s%s", side == LK_BASE ? "the base: " : "", why.message);
    }
    if (status == LK_OK)
        status = lk_inquire(&inquiry, &series, &runs[LK_BASE], &runs[LK_NEW], err);
    if (status == LK_OK)
        status = judge(&inquiry, runs, listing, result, err);
    LK_EACH_SIDE (side)
        lk_history_run_free(&runs[side]);
    free(inquiry.rule_used);
    lk_inquiry_free(&inquiry);
    lk_names_free(&series.names);
    lk_launcher_close(&series.launcher);
    return status;
}
