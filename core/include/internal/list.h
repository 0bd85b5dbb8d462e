/* Arrays that grow. Where memory runs out, they stay as they were. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* `array` is the address of the pointer to the items. */
static inline bool lk_grow(void *array, size_t *capacity, size_t needed, size_t item_bytes)
{
    void *items;
    memcpy((void *)&items, array, sizeof items);
    const size_t wanted = needed > 2 * *capacity ? needed : 2 * *capacity;
    size_t bytes;
    items = __builtin_mul_overflow(wanted, item_bytes, &bytes) ? NULL : realloc(items, bytes);
    if (!items)
        return false;
    memcpy(array, (void *)&items, sizeof items);
    *capacity = wanted;
    return true;
}

/* Makes room for `needed` items; false if there is none. */
#define LK_RESERVE(items, capacity, needed)                                                        \
    ((needed) <= (capacity) ||                                                                     \
     lk_grow((void *)&(items), &(capacity), needed, sizeof(__typeof__(*(items)))))

static inline void *lk_append(void *array, size_t *count, size_t item_bytes)
{
    if ((*count & (*count - 1)) == 0 && !lk_grow(array, &(size_t){*count}, *count + 1, item_bytes))
        return NULL;
    unsigned char *items;
    memcpy((void *)&items, array, sizeof items);
    return memset(items + item_bytes * (*count)++, 0, item_bytes);
}

/* Adds a zeroed item and returns it, or NULL. An array that grows only in this way needs no
 * capacity: it is full whenever its count is a power of two. */
#define LK_APPEND(items, count) lk_append((void *)&(items), &(count), sizeof(__typeof__(*(items))))

/* Zero-initialised means empty. */
#define LK_LIST(type)                                                                              \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* Keeps the order of the rest. */
#define LK_REMOVE(list, index)                                                                     \
    ((list).count--,                                                                               \
     (void)memmove((void *)((list).items + (index)), (void *)((list).items + (index) + 1),         \
                   ((list).count - (index)) * sizeof(__typeof__(*(list).items))))

#define LK_LIST_FREE(list) (free((void *)(list).items), (void)memset(&(list), 0, sizeof(list)))
