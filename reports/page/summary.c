/* The closing lines of a run in a terminal. */
#include <lockstep/report.h>

#include <string.h>

static void print_failure(lk_check check, FILE *stream)
{
    const char *job = check.job;
    fprintf(stream, "\nFAIL %s%s%s\n", job, *job ? ": " : "", check.name);
    for (const char *line = check.message; *line;) {
        const size_t length = strcspn(line, "\n");
        fprintf(stream, "    %.*s\n", (int)length, line);
        line += length + (line[length] == '\n');
    }
    if (*check.repeat)
        fprintf(stream, "    repeat: %s\n", check.repeat);
}

/* A report's checks are counted by job, others by suite. Those of a group stand together. */
static void print_groups(const lk_result *result, FILE *stream)
{
    lk_check check = lk_result_get_check(result, 0);
    const bool by_job = *check.job;
    for (bool first = true; check.name; first = false) {
        const char *group = by_job ? check.job : check.suite;
        size_t counts[3] = {0};
        double seconds = 0.0;
        for (; check.name && strcmp(by_job ? check.job : check.suite, group) == 0;
             check = lk_result_get_check(result, check.index + 1)) {
            counts[check.status]++;
            seconds += check.seconds;
        }
        if (first && !check.name)
            return;
        if (first)
            fprintf(stream, "\n%-32s %7s %7s %7s %8s\n", by_job ? "job" : "suite", "passed",
                    "failed", "skipped", "seconds");
        fprintf(stream, "%-32s %7zu %7zu %7zu %8.1f\n", group, counts[LK_PASS], counts[LK_FAIL],
                counts[LK_SKIP], seconds);
    }
}

void lk_result_summary(lk_result *result, FILE *stream)
{
    LK_EACH_CHECK (check, result)
        if (check.status == LK_FAIL)
            print_failure(check, stream);
    print_groups(result, stream);
    if (*lk_result_get_error(result))
        fprintf(stream, "\nNot judged: %s", lk_result_get_error(result));
    else if (lk_result_count(result, LK_PASS) + lk_result_count(result, LK_FAIL) == 0)
        fputs("\nNothing was checked, so this is not a pass.", stream);
    fprintf(stream, "\n%zu passed, %zu failed, %zu skipped\n", lk_result_count(result, LK_PASS),
            lk_result_count(result, LK_FAIL), lk_result_count(result, LK_SKIP));
}
