/* The pieces of the HTML report. */
#pragma once

#include "jobs.h"

/* Appends `markup` with each "%s" replaced by the next argument, a string, as text. It is the only
 * way by which a result's words reach the page. */
void lk_html(lk_text *page, const char *markup, ...) LK_PRINTF(2, 3);

/* Appends a number with its thousands grouped if it is whole, else to four digits. */
void lk_html_number(lk_text *page, double value);

/* The kinds of exhibit are listed in lockstep/result.h. */
void lk_html_table(lk_text *page, const json_t *table);
void lk_html_series(lk_text *page, const json_t *series);
void lk_html_timeline(lk_text *page, const json_t *timeline);

/* The "source" exhibits of all jobs, with the survivors of their mutants. */
void lk_html_sources(lk_text *page, const lk_jobs *jobs);
