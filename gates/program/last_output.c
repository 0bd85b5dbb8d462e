#include "last_output.h"

#include <string.h>

/* The last lines, from the start of one where there is room. */
void lk_keep_last_output(const lk_process_outcome *ended, lk_result *result)
{
    enum { MOST_BYTES = 4000, MOST_LINES = 30 };
    const char *all = ended->out, *end = all + strlen(all);
    while (end > all && end[-1] == '\n')
        end--;
    const char *start = end, *line = NULL;
    for (int lines = 0; start > all && end - start < MOST_BYTES && lines < MOST_LINES; start--)
        if (start[-1] == '\n') {
            line = start;
            lines++;
        }
    start = line && (start > all || *start == '\n') ? line : start;
    if (ended->exit_code != 0 && start < end)
        lk_result_context(result, "last_output", "%.*s", (int)(end - start), start);
}
