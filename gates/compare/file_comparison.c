/* The rules for arrays by name, and what is said of those that cannot be compared. */
#include "file_comparison.h"

#include "difference_report.h"

#include <internal/warning.h>

void lk_note_fault(lk_file_comparison *c, const lk_error *fault)
{
    if (c->fault.status == LK_OK)
        c->fault = *fault;
    else
        lk_result_finding(c->result, "not read", "%s", fault->message);
}

void lk_report_missing(lk_file_comparison *c, const char *name, const char *has, const char *lacks)
{
    lk_error cause;
    (void)lk_tolerance_of(c->options, name, c->rule_used);
    lk_error_set(&cause, LK_ERR_CHECK, "it is in %s, but missing from %s", has, lacks);
    lk_report_array(name, LK_FAIL, cause.message, c->listing, c->result);
}
