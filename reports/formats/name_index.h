/* Gives each distinct name a position, counting from 0. The index is a pointer that starts NULL. */
#ifndef LOCKSTEP_NAME_INDEX_H
#define LOCKSTEP_NAME_INDEX_H

#include <stdbool.h>
#include <stddef.h>

bool lk_name_index_find(const void *index, const char *name, size_t *position);

/* Gives a new name the next position. Returns the index's own copy of the name, which lasts as long
 * as the index, or NULL if memory runs out. */
const char *lk_name_index_add(void **index, const char *name);

void lk_name_index_free(void *index);

/* Room for one more than `count` items, in an array that only ever grows through this function.
 * NULL if memory runs out, and then `items` stays as it was. */
void *lk_room_for_one_more(void *items, size_t count, size_t item_size);

#endif
