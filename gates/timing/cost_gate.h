/* The gates on files of costs: against a baseline, and against a history. */
#pragma once

#include "nights.h"

#include <lockstep/result.h>

lk_status lk_cost_compare(const char *base_path, const struct lk_cost_file *base,
                          const char *new_path, const struct lk_cost_file *next, double threshold,
                          const char *metric, lk_result *result, lk_error *err);

/* `starts` has, for each series, the first night that counts. */
lk_status lk_cost_trend(const lk_nights *history, const size_t *starts,
                        const lk_trend_options *options, lk_result *result, lk_error *err);
