/* Validates a per-event timing CSV and its manifest, as a stream, against rules that are data. */
#ifndef LOCKSTEP_TIMING_CHECK_H
#define LOCKSTEP_TIMING_CHECK_H

#include <lockstep/result.h>
#include <lockstep/text.h>

#include <stdbool.h>
#include <stdint.h>

LK_BEGIN_API

enum { LK_TIMING_SCHEMA_VERSION = 1, LK_TIMING_LISTED_VIOLATIONS = 20 };

/* As a number of events: any above 0. */
#define LK_ANY_EVENT_COUNT INT64_MIN

typedef struct {
    int64_t events;
    const char *schema; /* a file; NULL for the built-in rules, those of simg4ox */
    /* Each of these three switches on a section of the schema, which must have it. */
    const char *particle; /* NULL or "" for none */
    bool require_photons, strict;
    size_t listed; /* violations listed of each kind; 0 for LK_TIMING_LISTED_VIOLATIONS */
} lk_timing_check_options;

/* Adds to `result` a check for each kind of rule and a finding for each violation, with its "line",
 * "event" and "column". A CSV or manifest that is missing or unreadable is a failed check; only a
 * bad schema or option is an error. If every check passes, the TIMING_ lines go to `summary`. */
lk_status lk_timing_check(const char *csv_path, const lk_timing_check_options *options,
                          lk_text *summary, lk_result *result, lk_error *err);

LK_END_API

#endif
