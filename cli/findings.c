#include "findings.h"

void lk_print_findings(lk_result *result)
{
    fflush(stdout);
    LK_EACH_FINDING (finding, result)
        fprintf(stderr, "%s: %s\n", finding.kind, finding.message);
}

void lk_print_listing(lk_text *listing, lk_result *result)
{
    fputs(lk_text_string(listing), stdout);
    lk_text_free(listing);
    lk_print_findings(result);
}
