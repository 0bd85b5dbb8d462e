/* For commands whose standard output is a fixed format, or a listing of checks. */
#pragma once

#include <lockstep/result.h>
#include <lockstep/text.h>

/* Prints each of the result's findings to standard error, as "kind: message". */
void lk_print_findings(lk_result *result);

/* Prints `listing` to standard output and frees it, and then prints the findings. */
void lk_print_listing(lk_text *listing, lk_result *result);
