/* A hash table from strings of bytes to numbers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *key; /* the table's own copy, with a NUL after it; it lasts until lk_table_clear */
    size_t length;
    uint64_t value;
} lk_table_entry;

/* Zero-initialised means empty. */
typedef struct {
    lk_table_entry *slots;
    size_t count, capacity;
    bool borrows_keys; /* makes no copies: the caller's keys must stay in place */
} lk_table;

/* NULL if there is no such key. An entry moves when another is added. */
lk_table_entry *lk_table_find(const lk_table *table, const void *key, size_t length);

/* Likewise, but a new key is added, with the value 0. NULL if memory runs out. */
lk_table_entry *lk_table_add(lk_table *table, const void *key, size_t length);

void lk_table_clear(lk_table *table);

uint64_t lk_hash(const void *data, size_t bytes);
