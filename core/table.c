#include <internal/table.h>

#include <lockstep/pointwise.h>

#include <stdlib.h>
#include <string.h>

uint64_t lk_hash(const void *data, size_t bytes)
{
    const unsigned char *at = data;
    uint64_t hash = bytes, word = 0;
    for (; bytes >= sizeof word; bytes -= sizeof word, at += sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = lk_mix64(hash ^ word);
    }
    for (word = 0; bytes > 0;)
        word = word << 8 | at[--bytes];
    return lk_mix64(hash ^ word);
}

static lk_table_entry *slot_of(const lk_table *table, const void *key, size_t length)
{
    for (size_t at = lk_hash(key, length);; at++) {
        lk_table_entry *slot = &table->slots[at & (table->capacity - 1)];
        if (!slot->key || (slot->length == length && memcmp(slot->key, key, length) == 0))
            return slot;
    }
}

lk_table_entry *lk_table_find(const lk_table *table, const void *key, size_t length)
{
    lk_table_entry *slot = table->count ? slot_of(table, key, length) : NULL;
    return slot && slot->key ? slot : NULL;
}

static bool grow(lk_table *table)
{
    lk_table larger = *table;
    larger.capacity = table->capacity ? 4 * table->capacity : 16;
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->slots[i].key)
            *slot_of(&larger, table->slots[i].key, table->slots[i].length) = table->slots[i];
    free(table->slots);
    *table = larger;
    return true;
}

lk_table_entry *lk_table_add(lk_table *table, const void *key, size_t length)
{
    if (2 * table->count >= table->capacity && !grow(table))
        return NULL;
    lk_table_entry *slot = slot_of(table, key, length);
    if (slot->key)
        return slot;
    if (!table->borrows_keys) {
        void *copy = calloc(1, length + 1);
        if (!copy)
            return NULL;
        key = memcpy(copy, key, length);
    }
    *slot = (lk_table_entry){key, length, 0};
    table->count++;
    return slot;
}

void lk_table_clear(lk_table *table)
{
    for (size_t i = 0; i < table->capacity && !table->borrows_keys; i++)
        free((void *)table->slots[i].key);
    free(table->slots);
    *table = (lk_table){.borrows_keys = table->borrows_keys};
}
