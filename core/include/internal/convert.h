/* Text that must mean the same in every locale and to every reader. */
#pragma once

#include <stdbool.h>
#include <string.h>

enum { LK_REAL_TEXT = 40 };

static inline bool lk_starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* strtod, with a decimal point whatever the locale. */
double lk_strtod(const char *text, char **end);

/* The fewest digits, from 15 or for a `single` from 6, that read back as the same value. */
void lk_format_real(char text[LK_REAL_TEXT], double value, bool single);

/* The C++ name behind a symbol, for the caller to free; NULL if it is not mangled. */
char *lk_demangle(const char *symbol);
