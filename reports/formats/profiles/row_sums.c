/* A subset sum over a table's rows, by depth-first search with a bounded number of steps. */
#include "readers.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_STEPS = 20000000 };

bool lk_find_rows_summing_to(const lk_kernel_table *table, uint64_t calls, double seconds,
                             double slack, bool *chosen)
{
    size_t *taken = calloc(table->count + 1, sizeof *taken);
    size_t depth = 0, next = 0, solutions = 0;
    bool exhausted = false;
    for (int step = 0; taken && step < MAX_STEPS && solutions < 2 && !exhausted; step++) {
        if (next < table->count && calls > 0) {
            const lk_kernel_row *row = &table->rows[next++];
            if (row->calls == 0 || row->calls > calls || row->seconds > seconds + slack)
                continue;
            taken[depth++] = next - 1;
            calls -= row->calls;
            seconds -= row->seconds;
            if (calls == 0 && fabs(seconds) <= slack && solutions++ == 0)
                for (size_t i = 0; i < depth; i++)
                    chosen[taken[i]] = true;
        } else if (depth > 0) {
            const lk_kernel_row *row = &table->rows[taken[--depth]];
            calls += row->calls;
            seconds += row->seconds;
            next = taken[depth] + 1;
        } else {
            exhausted = true;
        }
    }
    free(taken);
    return exhausted && solutions == 1;
}
