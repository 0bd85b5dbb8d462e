/* Picks values out of a program's JSON where they lie, with no tree. A year of nightly files is a
 * gigabyte, and building trees would take ten times as long as all else.
 *
 * A value is the address of its first character in a text that ends with NUL; NULL if absent. */
#pragma once

#include <lockstep/text.h>

/* If the text is one valid object, sets `values` for the members called `keys`. Bare NaN and
 * Infinity are valid. The other functions are for values out of such a text. */
bool lk_scan_document(const char *text, const char *const *keys, size_t count, const char **values);

/* The same for a value, which has no members unless it is an object. Returns its end, if it is. */
const char *lk_scan_members(const char *object, const char *const *keys, size_t count,
                            const char **values);
const char *lk_scan_member(const char *object, const char *key);

/* The first item of an array, and the one after `item`, whose end may be given if it is known. */
const char *lk_scan_first(const char *array);
const char *lk_scan_next(const char *item, const char *end);

/* `fallback` unless it is a number, NaN or infinite. */
double lk_scan_number(const char *value, double fallback);

/* The string, kept in `text`; "" if it is no string. */
const char *lk_scan_string(const char *value, lk_text *text);

/* Whether it is this string, which needs no escapes. */
bool lk_scan_is(const char *value, const char *string);

static inline bool lk_scan_is_true(const char *value)
{
    return value && *value == 't';
}
