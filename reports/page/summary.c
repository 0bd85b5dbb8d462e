/* The closing lines of a run in a terminal. */
#include <lockstep/report.h>

#include <lockstep/result_file.h>

#include <jansson.h>
#include <string.h>

static void print_failure(const json_t *check, FILE *stream)
{
    const char *job = lk_json_text(check, "job");
    fprintf(stream, "\nFAIL %s%s%s\n", job, *job ? ": " : "", lk_json_text(check, "name"));
    for (const char *line = lk_json_text(check, "message"); *line;) {
        const size_t length = strcspn(line, "\n");
        fprintf(stream, "    %.*s\n", (int)length, line);
        line += length + (line[length] == '\n');
    }
    if (*lk_json_text(check, "repeat"))
        fprintf(stream, "    repeat: %s\n", lk_json_text(check, "repeat"));
}

/* A report's checks are counted by job, others by suite. Those of a group stand together. */
static void print_groups(const json_t *checks, FILE *stream)
{
    const size_t count = json_array_size(checks);
    const char *key = json_object_get(json_array_get(checks, 0), "job") ? "job" : "suite";
    if (strcmp(lk_json_text(json_array_get(checks, 0), key),
               lk_json_text(json_array_get(checks, count - 1), key)) == 0)
        return;
    fprintf(stream, "\n%-32s %7s %7s %7s %8s\n", key, "passed", "failed", "skipped", "seconds");
    for (size_t next = 0; next < count;) {
        const char *group = lk_json_text(json_array_get(checks, next), key);
        size_t counts[3] = {0};
        double seconds = 0.0;
        for (; next < count; next++) {
            const json_t *check = json_array_get(checks, next);
            if (strcmp(lk_json_text(check, key), group) != 0)
                break;
            counts[lk_check_status_of(check)]++;
            seconds += json_number_value(json_object_get(check, "seconds"));
        }
        fprintf(stream, "%-32s %7zu %7zu %7zu %8.1f\n", group, counts[LK_PASS], counts[LK_FAIL],
                counts[LK_SKIP], seconds);
    }
}

void lk_result_summary(lk_result *result, FILE *stream)
{
    json_t *checks = json_object_get(lk_result_json(result), "checks"), *check;
    size_t index;
    json_array_foreach (checks, index, check)
        if (lk_check_status_of(check) == LK_FAIL)
            print_failure(check, stream);
    print_groups(checks, stream);
    if (*lk_json_text(lk_result_json(result), "error"))
        fprintf(stream, "\nNot judged: %s", lk_json_text(lk_result_json(result), "error"));
    else if (lk_result_count(result, LK_PASS) + lk_result_count(result, LK_FAIL) == 0)
        fputs("\nNothing was checked, so this is not a pass.", stream);
    fprintf(stream, "\n%zu passed, %zu failed, %zu skipped\n", lk_result_count(result, LK_PASS),
            lk_result_count(result, LK_FAIL), lk_result_count(result, LK_SKIP));
}
