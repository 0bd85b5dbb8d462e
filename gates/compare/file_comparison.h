/* One call of lk_compare_files: what its folders, files and arrays share. */
#pragma once

#include "comparison.h"

#include <lockstep/compare_files.h>

typedef struct {
    const lk_compare_files_options *options;
    lk_text *listing;
    lk_result *result;
    bool *rule_used;
    lk_difference total; /* the counts and maxima over all arrays */
    lk_error fault;      /* the first array or file that could not be read */
    size_t pictures;
    bool png_drawn, png_shows_failure;
} lk_file_comparison;

/* An array of an open file. */
typedef struct {
    lk_array_file *file;
    size_t index;
} lk_array_in_file;

/* Adds the check of one pair of arrays. */
lk_status lk_compare_array_pair(lk_file_comparison *c, lk_array_in_file got, lk_array_in_file want,
                                const char *name, lk_error *err);

/* Adds the checks of two files. `prefix` is "" or the name of the files in their folders. */
void lk_compare_file_pair(lk_file_comparison *c, const char *got, const char *want,
                          const char *prefix);

void lk_compare_folders(lk_file_comparison *c, const char *got, const char *want);

/* Keeps what could not be read from passing, and lets the rest be compared. */
void lk_note_fault(lk_file_comparison *c, const lk_error *fault);

void lk_report_missing(lk_file_comparison *c, const char *name, const char *has, const char *lacks);
