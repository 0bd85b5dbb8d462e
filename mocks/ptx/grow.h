/* Arrays that grow one element at a time, and need no capacity beside their count. */
#ifndef LOCKSTEP_PTX_GROW_H
#define LOCKSTEP_PTX_GROW_H

#include <stdlib.h>
#include <string.h>

/* Adds a zeroed element to the array whose pointer is at `array`, and returns it; or returns NULL
 * and changes nothing. The array is full whenever its count is a power of two. */
static inline void *lk_append(void *array, size_t *count, size_t size)
{
    unsigned char *items;
    memcpy((void *)&items, array, sizeof items);
    if ((*count & (*count - 1)) == 0) {
        unsigned char *larger = realloc(items, (*count ? 2 * *count : 1) * size);
        if (!larger)
            return NULL;
        items = larger;
        memcpy(array, (void *)&items, sizeof items);
    }
    return memset(items + size * (*count)++, 0, size);
}

#define LK_APPEND(array, count) lk_append((void *)&(array), &(count), sizeof *(array))

#endif
