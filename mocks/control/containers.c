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

lk_table_entry *lk_table_at_bytes(lk_table *table, const void *key, size_t length)
{
    lk_table_entry *entry = lk_table_add(table, key, length);
    lk_must(entry != NULL);
    return entry;
}

lk_table_entry *lk_table_at(lk_table *table, const char *key)
{
    return lk_table_at_bytes(table, key, strlen(key));
}
