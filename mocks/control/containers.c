#include "control/containers.h"

#include <stdio.h>
#include <unistd.h>

_Noreturn void lk_exit_without_memory(void)
{
    (void)fputs("lockstep: the mock driver ran out of host memory\n", stderr);
    _exit(3);
}

void *lk_zeroed(size_t bytes)
{
    void *memory = calloc(1, bytes ? bytes : 1);
    lk_must(memory != NULL);
    return memory;
}

void *lk_duplicate(const void *data, size_t bytes)
{
    void *copy = lk_zeroed(bytes);
    if (bytes)
        memcpy(copy, data, bytes);
    return copy;
}

void *lk_list_room(void *items, size_t count, size_t *capacity, size_t item_bytes)
{
    if (items && count < *capacity)
        return items;
    *capacity = count ? 2 * count : 4;
    void *grown = realloc(items, *capacity * item_bytes);
    lk_must(grown != NULL);
    return grown;
}

/* FNV-1a */
uint64_t lk_hash(const void *data, size_t bytes)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static lk_table_entry *slot_of(const lk_table *table, const char *key)
{
    const size_t mask = table->capacity - 1;
    size_t at = lk_hash(key, strlen(key)) & mask;
    while (table->slots[at].key && strcmp(table->slots[at].key, key) != 0)
        at = (at + 1) & mask;
    return &table->slots[at];
}

static void grow(lk_table *table)
{
    const lk_table old = *table;
    table->capacity = old.capacity ? 2 * old.capacity : 64;
    table->slots = lk_zeroed(table->capacity * sizeof *table->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key)
            *slot_of(table, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

lk_table_entry *lk_table_at(lk_table *table, const char *key)
{
    if (2 * table->count >= table->capacity)
        grow(table);
    lk_table_entry *entry = slot_of(table, key);
    if (!entry->key) {
        entry->key = lk_duplicate(key, strlen(key) + 1);
        table->count++;
    }
    return entry;
}

void lk_table_clear(lk_table *table)
{
    for (size_t i = 0; i < table->capacity; i++)
        free(table->slots[i].key);
    free(table->slots);
    *table = (lk_table){0};
}
