/* The mock's lists and tables. A mock that cannot keep its books cannot judge, and has nobody to
 * return that to, so running out of host memory ends the process with exit code 3. */
#pragma once

#include <internal/list.h>
#include <internal/table.h>

_Noreturn void lk_exit_without_memory(void);

static inline void lk_must(bool allocated)
{
    if (!allocated)
        lk_exit_without_memory();
}

/* Zeroed memory, and a copy of some. Neither is ever NULL. */
void *lk_zeroed(size_t bytes);
void *lk_duplicate(const void *data, size_t bytes);

#define LK_PUSH(list, ...)                                                                         \
    do {                                                                                           \
        lk_must(LK_RESERVE((list).items, (list).capacity, (list).count + 1));                      \
        (list).items[(list).count] = (__VA_ARGS__);                                                \
        (list).count++;                                                                            \
    } while (0)

/* The entry of `key`, added with the value 0 if it is new. */
lk_table_entry *lk_table_at(lk_table *table, const char *key);
lk_table_entry *lk_table_at_bytes(lk_table *table, const void *key, size_t length);
