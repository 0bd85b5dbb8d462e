/* Rows that are found by name. The index is a pointer that starts NULL. */
#pragma once

#include <internal/list.h>
#include <internal/table.h>

static inline bool lk_name_index_find(const void *index, const char *name, size_t *position)
{
    const lk_table_entry *found = index ? lk_table_find(index, name, strlen(name)) : NULL;
    *position = found ? found->value : 0;
    return found != NULL;
}

/* Returns the index's own copy of the name, which lasts as long as it does; NULL without memory. */
static inline const char *lk_name_index_add(void **index, const char *name, size_t position)
{
    if (!*index)
        *index = calloc(1, sizeof(lk_table));
    lk_table_entry *entry = *index ? lk_table_add(*index, name, strlen(name)) : NULL;
    if (entry)
        entry->value = position;
    return entry ? entry->key : NULL;
}

static inline void lk_name_index_free(void *index)
{
    if (index)
        lk_table_clear(index);
    free(index);
}
