#include "ptx/read/symbols.h"

#include <internal/list.h>

lk_symbol *lk_symbols_add(lk_symbols *table, lk_symbol symbol)
{
    table->newest.borrows_keys = true;
    lk_table_entry *name = lk_table_add(&table->newest, symbol.name.text, symbol.name.length);
    lk_symbol *added = name ? LK_APPEND(table->symbols, table->count) : NULL;
    if (added) {
        *added = symbol;
        added->older = (uint32_t)name->value;
        name->value = table->count;
    }
    return added;
}

lk_symbol *lk_symbols_find(const lk_symbols *table, lk_name name)
{
    const lk_table_entry *found = lk_table_find(&table->newest, name.text, name.length);
    return found && found->value ? &table->symbols[found->value - 1] : NULL;
}

void lk_symbols_truncate(lk_symbols *table, size_t count)
{
    while (table->count > count) {
        const lk_symbol *last = &table->symbols[--table->count];
        lk_table_find(&table->newest, last->name.text, last->name.length)->value = last->older;
    }
}

void lk_symbols_clear(lk_symbols *table)
{
    free(table->symbols);
    lk_table_clear(&table->newest);
    *table = (lk_symbols){0};
}
