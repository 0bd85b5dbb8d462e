/* Text that must mean the same in every locale and to every reader. */
#ifndef LOCKSTEP_INTERNAL_CONVERT_H
#define LOCKSTEP_INTERNAL_CONVERT_H

#include <stdbool.h>

enum { LK_REAL_TEXT = 40 };

/* strtod, with a decimal point whatever the locale. */
double lk_strtod(const char *text, char **end);

/* The fewest digits, from 15 or for a `single` from 6, that read back as the same value. */
void lk_format_real(char text[LK_REAL_TEXT], double value, bool single);

/* The C++ name behind a symbol, for the caller to free; NULL if it is not mangled. */
char *lk_demangle(const char *symbol);

#endif
