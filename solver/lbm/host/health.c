/* The survey of a solver's leaves, and the limits that a healthy flow keeps. */
#include "front.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Undoes lk_lbm_ranked. */
static lk_lbm_extreme extreme_of(const lk_lbm *lbm, int level, uint64_t key)
{
    const uint32_t high = (uint32_t)(key >> 32), cell = ~(uint32_t)key;
    const uint32_t bits = high >> 31 ? high & 0x7fffffffU : ~high;
    const uint32_t nx = (uint32_t)lk_lbm_extent(&lbm->setup, level).x1;
    float value;
    memcpy(&value, &bits, sizeof value);
    return (lk_lbm_extreme){true, value, level, (int)(cell % nx), (int)(cell / nx)};
}

lk_status lk_lbm_take_survey(lk_lbm *lbm, lk_lbm_survey *survey, lk_error *err)
{
    LK_TRY(lk_lbm_usable(lbm, false, err));
    *survey = (lk_lbm_survey){0};
    lk_lbm_extreme *const extremes[LK_LBM_EXTREMES] = {[LK_LBM_NOT_FINITE] = &survey->not_finite,
                                                       [LK_LBM_THINNEST] = &survey->least_density,
                                                       [LK_LBM_DENSEST] = &survey->greatest_density,
                                                       [LK_LBM_FASTEST] = &survey->greatest_mach};
    for (int level = 0; level < lk_lbm_level_count(&lbm->setup); level++) {
        lk_lbm_tally tally = {0};
        LK_TRY(lk_lbm_watch(lbm, lbm->engine->tally(lbm->engine, level, &tally, err)));
        for (int kind = 0; kind < LK_LBM_EXTREMES; kind++) {
            const lk_lbm_extreme here = extreme_of(lbm, level, tally.worst[kind]);
            if (tally.worst[kind] && (!extremes[kind]->found || here.value > extremes[kind]->value))
                *extremes[kind] = here;
        }
        survey->leaves += tally.leaves;
        survey->checksum = lk_mix64(survey->checksum ^ tally.checksum);
    }
    survey->least_density.value = 1 - survey->least_density.value;
    survey->greatest_density.value += 1;
    survey->greatest_mach.value = sqrt(3 * survey->greatest_mach.value);
    return LK_OK;
}

static lk_status unhealthy(const lk_lbm *lbm, lk_lbm_extreme at, lk_error *err)
{
    lk_error_prefix(err, "step %" PRIu64 ", level %d, cell (%d, %d)", lbm->engine->clock, at.level,
                    at.x, at.y);
    return LK_ERR_CHECK;
}

static lk_status survey_finite(lk_lbm *lbm, lk_lbm_survey *survey, lk_error *err)
{
    LK_TRY(lk_lbm_take_survey(lbm, survey, err));
    if (!survey->leaves)
        return lk_fail(err, LK_ERR_CHECK, "the case has no fluid cell");
    if (!survey->not_finite.found)
        return LK_OK;
    lk_error_set(err, LK_ERR_CHECK, "a population is not finite");
    return unhealthy(lbm, survey->not_finite, err);
}

lk_status lk_lbm_check_health(lk_lbm *lbm, lk_error *err)
{
    lk_lbm_survey survey;
    LK_TRY(survey_finite(lbm, &survey, err));
    const struct {
        const char *quantity;
        lk_lbm_extreme at;
        double least, most;
    } limits[] = {{"density", survey.least_density, 0.5, 1.5},
                  {"density", survey.greatest_density, 0.5, 1.5},
                  {"Mach number", survey.greatest_mach, 0, 0.2}};
    for (size_t i = 0; i < LK_COUNT(limits); i++)
        if (!(limits[i].at.value >= limits[i].least && limits[i].at.value <= limits[i].most)) {
            lk_error_set(err, LK_ERR_CHECK, "the %s is %.6g, outside %g to %g", limits[i].quantity,
                         limits[i].at.value, limits[i].least, limits[i].most);
            return unhealthy(lbm, limits[i].at, err);
        }
    return LK_OK;
}

lk_status lk_lbm_check_finite(lk_lbm *lbm, lk_error *err)
{
    lk_lbm_survey survey;
    return survey_finite(lbm, &survey, err);
}
