/* A job's findings and exhibits, sorted by where they stand on the page: with the failed check that
 * they came from; with the job's failures, as "", if they are from a failed job as a whole; and
 * otherwise, as NULL, among the measurements. */
#pragma once

#include "html.h"

typedef struct {
    const char *failure; /* the message of the check */
    lk_text findings, drawings, tables;
    size_t finding_count;
} lk_place_on_page;

typedef struct {
    lk_table failed;          /* from a check's name to its position among `places` */
    lk_place_on_page *places; /* the measurements, the job as a whole, and each failed check */
    size_t count;
} lk_evidence;

/* Draws only what stands with failures, or only the measurements. False if memory runs out. */
bool lk_evidence_gather(lk_evidence *evidence, const lk_job *job, bool of_failures);

/* Moves what stands at that place to the page. */
void lk_evidence_put(lk_text *page, lk_evidence *evidence, const char *place_name);

void lk_evidence_free(lk_evidence *evidence);
