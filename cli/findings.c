#include "findings.h"

#include <lockstep/result_file.h>

#include <jansson.h>

void lk_print_findings(lk_result *result)
{
    fflush(stdout);
    size_t index;
    json_t *finding;
    json_array_foreach (json_object_get(lk_result_json(result), "findings"), index, finding)
        fprintf(stderr, "%s: %s\n", lk_json_text(finding, "kind"),
                lk_json_text(finding, "message"));
}

void lk_print_listing(lk_text *listing, lk_result *result)
{
    fputs(lk_text_string(listing), stdout);
    lk_text_free(listing);
    lk_print_findings(result);
}
