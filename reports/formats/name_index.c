/* A JSON object serves as the hash table. */
#include "name_index.h"

#include <jansson.h>
#include <stdlib.h>

bool lk_name_index_find(const void *index, const char *name, size_t *position)
{
    const json_t *found = json_object_get(index, name);
    *position = (size_t)json_integer_value(found);
    return found != NULL;
}

const char *lk_name_index_add(void **index, const char *name)
{
    if (!*index)
        *index = json_object();
    json_t *position = json_integer((json_int_t)json_object_size(*index));
    if (json_object_set_new_nocheck(*index, name, position) != 0)
        return NULL;
    return json_object_iter_key(json_object_iter_at(*index, name));
}

void lk_name_index_free(void *index)
{
    json_decref(index);
}

void *lk_room_for_one_more(void *items, size_t count, size_t item_size)
{
    const bool full = (count & (count - 1)) == 0;
    return full ? reallocarray(items, count ? 2 * count : 1, item_size) : items;
}
