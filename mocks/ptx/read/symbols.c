#include "ptx/read/symbols.h"

#include "ptx/grow.h"

static uint32_t *bucket_of(const lk_symbols *table, lk_name name)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < name.length; i++)
        hash = hash * 31 + (unsigned char)name.text[i];
    return &table->buckets[(hash ^ (hash >> 15)) & (table->bucket_count - 1)];
}

static void enter(lk_symbols *table, size_t index)
{
    uint32_t *bucket = bucket_of(table, table->symbols[index].name);
    table->symbols[index].older = *bucket;
    *bucket = (uint32_t)index + 1;
}

lk_symbol *lk_symbols_add(lk_symbols *table, lk_symbol symbol)
{
    if (table->count == table->bucket_count) {
        const size_t wanted = table->count ? 4 * table->count : 64;
        uint32_t *buckets = calloc(wanted, sizeof *buckets);
        if (!buckets)
            return NULL;
        free(table->buckets);
        table->buckets = buckets;
        table->bucket_count = wanted;
        for (size_t i = 0; i < table->count; i++)
            enter(table, i);
    }
    lk_symbol *added = LK_APPEND(table->symbols, table->count);
    if (added) {
        *added = symbol;
        enter(table, table->count - 1);
    }
    return added;
}

lk_symbol *lk_symbols_find(const lk_symbols *table, lk_name name)
{
    for (uint32_t at = table->count ? *bucket_of(table, name) : 0; at;) {
        lk_symbol *symbol = &table->symbols[at - 1];
        if (symbol->name.length == name.length &&
            memcmp(symbol->name.text, name.text, name.length) == 0)
            return symbol;
        at = symbol->older;
    }
    return NULL;
}

void lk_symbols_truncate(lk_symbols *table, size_t count)
{
    while (table->count > count) {
        const lk_symbol *newest = &table->symbols[--table->count];
        *bucket_of(table, newest->name) = newest->older;
    }
}

void lk_symbols_clear(lk_symbols *table)
{
    free(table->symbols);
    free(table->buckets);
    *table = (lk_symbols){0};
}
