/* All the fields of an array of small structures, moved at once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MOST_FIELDS = 4 };

/* Between `count` structures, of two fields or more with 4 or 8 bytes each, and a row of lanes for
 * each field. */
typedef struct {
    unsigned char *memory, *lanes[MOST_FIELDS];
    size_t count;
    unsigned fields, bytes;
    bool loads;
} lk_fields;

void lk_move_fields(const lk_fields *all);
