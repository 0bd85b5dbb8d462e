#include "verdict.h"

#include "protocol.h"

#include <internal/convert.h>
#include <lockstep/file.h>
#include <lockstep/result_file.h>

#include <string.h>

/* A sanitizer names the cause first, and an assertion last. */
enum { FIRST_LINES = 15, LAST_LINES = 15, LONGEST_LINE = 2000 };

/* The part of a line of output that tells something; NULL for CMocka's banners. */
static const char *useful_part(const char *line)
{
    static const char *const banners[] = {"[==========]",      "[ RUN      ]",       "[       OK ]",
                                          "[  PASSED  ]",      "[  FAILED  ]",       "[  SKIPPED ]",
                                          " 1 FAILED TEST(S)", " 1 SKIPPED TEST(S)", "\n"};
    static const char *const labels[] = {"[  ERROR   ] --- ", "[   LINE   ] --- ", "ERROR: "};
    for (size_t i = 0; i < LK_COUNT(banners); i++)
        if (lk_starts_with(line, banners[i]))
            return NULL;
    for (size_t i = 0; i < LK_COUNT(labels); i++)
        if (lk_starts_with(line, labels[i]))
            line += strlen(labels[i]);
    return line;
}

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return *line ? line + 1 : line;
}

static void append_line(lk_text *message, const char *line)
{
    static const char cmocka_place[] = ": error: Failure!";
    size_t length = strcspn(line, "\n");
    const char *place = memmem(line, length, cmocka_place, strlen(cmocka_place));
    if (place)
        length = (size_t)(place - line);
    lk_text_printf(message, "%s%s%.*s", message->length ? "\n" : "", place ? "at " : "",
                   (int)(length < LONGEST_LINE ? length : LONGEST_LINE), line);
}

static void append_output(lk_text *message, const char *output)
{
    size_t total = 0, number = 0;
    for (const char *line = output; *line; line = next_line(line))
        total += useful_part(line) != NULL;
    for (const char *line = output; *line; line = next_line(line)) {
        const char *part = useful_part(line);
        if (!part)
            continue;
        if (number < FIRST_LINES || total - number <= LAST_LINES)
            append_line(message, part);
        else if (number == FIRST_LINES)
            lk_text_printf(message, "\n[%zu lines left out]", total - FIRST_LINES - LAST_LINES);
        number++;
    }
}

lk_gate_verdict lk_gate_judge(const lk_process_outcome *outcome, const char *folder)
{
    static const int exit_codes[] = {[LK_PASS] = 0, [LK_FAIL] = 1, [LK_SKIP] = 3};
    lk_gate_verdict verdict = {.status = LK_FAIL, .seconds = outcome->seconds};
    lk_path path;
    if (lk_path_format(&path, NULL, "%s/" LK_GATE_RESULT_FILE, folder) == LK_OK)
        lk_result_read(path.text, &verdict.result, NULL);
    lk_check own = {.message = "", .status = LK_FAIL};
    if (verdict.result)
        LK_EACH_CHECK (check, verdict.result)
            own = check;
    const lk_check_status claimed = own.status;
    const char *said = own.message;

    if (!own.name || outcome->exit_code != exit_codes[claimed]) {
        lk_text_printf(&verdict.message, "the gate's process %s %s it reached a verdict",
                       outcome->ending, own.name ? "after" : "before");
    } else if (claimed == LK_PASS && lk_result_exit_code(verdict.result) != 0) {
        lk_text_printf(&verdict.message, "the gate's result holds an error: %s",
                       lk_result_get_error(verdict.result));
    } else {
        verdict.status = claimed;
        lk_text_printf(&verdict.message, "%s", said);
    }
    /* A gate that failed with its own words needs nothing from CMocka. */
    if (verdict.status == LK_FAIL && !(claimed == LK_FAIL && *said))
        append_output(&verdict.message, outcome->out);
    return verdict;
}

void lk_gate_verdict_free(lk_gate_verdict *verdict)
{
    lk_text_free(&verdict->message);
    lk_result_destroy(verdict->result);
    verdict->result = NULL;
}
