#include "places.h"

#include "linkage.h"

#include <lockstep/process.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PLACES = 3, FIXED_WORDS = 4 };

/* addr2line prints a function, and then its place; "??" is what it does not know. */
static void append_answers(lk_text *lines, char *answers)
{
    for (const char *function; (function = strtok_r(answers, "\n", &answers));) {
        const char *source = strtok_r(answers, "\n", &answers);
        if (!source || function[0] == '?')
            continue;
        lk_text_printf(lines, "\n    in %.200s", function);
        if (!strchr(source, '?'))
            lk_text_printf(lines, " at %s", source);
    }
}

static void explain_in(lk_text *lines, const char *message, const char *program)
{
    char marker[300], addresses[MOST_PLACES][24];
    const int length = snprintf(marker, sizeof marker, " %.256s+0x", basename(program));
    const char *at = strstr(message, marker);
    if (!at)
        return;
    const lk_linkage linkage = lk_linkage_of(program);
    const char *argv[FIXED_WORDS + MOST_PLACES + 1] = {"addr2line", "-Cf", "-e", linkage.path.text};
    for (size_t i = 0; at && i < MOST_PLACES; i++, at = strstr(at + length, marker)) {
        snprintf(addresses[i], sizeof addresses[i], "0x%" PRIx64,
                 linkage.base + (uint64_t)strtoull(at + length, NULL, 16));
        argv[FIXED_WORDS + i] = addresses[i];
    }
    lk_process_outcome outcome = {0};
    if (lk_process_run(&(lk_process){.argv = argv, .timeout_seconds = 10}, &outcome, NULL) == LK_OK)
        append_answers(lines, outcome.out);
    lk_process_outcome_free(&outcome);
}

void lk_explain_places(lk_text *lines, const char *message, const char *const *argv)
{
    const size_t before = lines->length;
    for (; *argv && lines->length == before; argv++)
        explain_in(lines, message, *argv);
}
