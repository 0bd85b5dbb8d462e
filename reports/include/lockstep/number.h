/* Decimal numbers as programs and spreadsheets write them, whatever the process's locale.
 *
 * `mark` is the decimal mark, '.' or ','. The other of the two, a space or an apostrophe may
 * separate thousands, in groups of exactly three. Spaces around the number are ignored. */
#ifndef LOCKSTEP_NUMBER_H
#define LOCKSTEP_NUMBER_H

#include <lockstep/status.h>

#include <stdbool.h>
#include <stdint.h>

LK_BEGIN_API

/* Correctly rounded. Takes exponents, "nan", "inf" and "infinity"; no hexadecimal. */
bool lk_number_parse(const char *text, char mark, double *value);

/* Takes digits alone: "1.0" and "1e3" are not integers. False if the value does not fit. */
bool lk_number_parse_integer(const char *text, char mark, int64_t *value);

/* The only decimal mark with which `text` is a number, or 0 if it is one with both ("12",
 * "1,234") or with neither. */
char lk_number_mark(const char *text);

LK_END_API

#endif
