/* The mock's lists and tables. A mock that cannot keep its books cannot judge, and has nobody to
 * return that to, so running out of host memory ends the process with exit code 3. */
#ifndef LOCKSTEP_MOCKS_CONTAINERS_H
#define LOCKSTEP_MOCKS_CONTAINERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

_Noreturn void lk_exit_without_memory(void);

static inline void lk_must(bool allocated)
{
    if (!allocated)
        lk_exit_without_memory();
}

/* Zeroed memory, and a copy of some. Neither is ever NULL. */
void *lk_zeroed(size_t bytes);
void *lk_duplicate(const void *data, size_t bytes);

/* A growing array; zero-initialised means empty. */
#define LK_LIST(type)                                                                              \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

void *lk_list_room(void *items, size_t count, size_t *capacity, size_t item_bytes);

#define LK_PUSH(list, ...)                                                                         \
    do {                                                                                           \
        (list).items = (__typeof__((list).items))lk_list_room((void *)(list).items, (list).count,  \
                                                              &(list).capacity,                    \
                                                              sizeof(__typeof__(*(list).items)));  \
        (list).items[(list).count] = (__VA_ARGS__);                                                \
        (list).count++;                                                                            \
    } while (0)

/* Keeps the order of the rest. */
#define LK_REMOVE(list, index)                                                                     \
    ((list).count--,                                                                               \
     (void)memmove((void *)((list).items + (index)), (void *)((list).items + (index) + 1),         \
                   ((list).count - (index)) * sizeof(__typeof__(*(list).items))))

#define LK_LIST_FREE(list) (free((void *)(list).items), (void)memset(&(list), 0, sizeof(list)))

/* Strings with a number each; zero-initialised means empty. */
typedef struct {
    char *key; /* the table's own copy, which stays in place until lk_table_clear */
    uint64_t value;
} lk_table_entry;

typedef struct {
    lk_table_entry *slots;
    size_t count, capacity;
} lk_table;

/* The entry of `key`, added with value 0 if it is new. The entry moves when another is added. */
lk_table_entry *lk_table_at(lk_table *table, const char *key);
void lk_table_clear(lk_table *table);

uint64_t lk_hash(const void *data, size_t bytes);

#endif
