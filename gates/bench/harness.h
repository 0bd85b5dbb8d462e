/* What the files of the harness share. */
#pragma once

#include <lockstep/bench.h>

/* The variant and the repeat of event number `event`. */
void lk_bench_schedule(const lk_bench_plan *plan, size_t event, size_t *variant, size_t *repeat);

const char *lk_bench_case(const lk_bench_variant *variant);

/* "gpu", "mock" or "cpu". */
const char *lk_bench_kind_name(lk_bench_kind kind);
const char *lk_bench_measured_on(const lk_bench_variant *variant, const lk_bench_record *record);

/* The variant's least traffic in `seconds`, over the copy ceiling; NaN where that means nothing. */
double lk_bench_ceiling_ratio(const lk_bench_variant *variant, const lk_bench_record *record,
                              double seconds);

struct json_t *lk_bench_plan_json(const lk_bench_plan *plan);

/* Checks the parity of each case and marks the rows that count. */
void lk_bench_judge(const lk_bench_plan *plan, lk_bench_record *record, lk_result *result);

/* Adds the figures, metrics and table of the times that count. */
void lk_bench_summarise(const lk_bench_plan *plan, lk_bench_record *record, lk_result *result);

lk_status lk_bench_write_timeline(const lk_bench_plan *plan, const lk_bench_record *record,
                                  const char *folder, lk_error *err);
