/* The header of a .npy file: magic, version, length, and a Python dictionary as text. */
#pragma once

#include <lockstep/array_file.h>
#include <lockstep/text.h>

#define LK_NPY_MAGIC "\x93NUMPY"
enum { LK_NPY_MAGIC_BYTES = 6, LK_NPY_MAX_HEADER_BYTES = 1 << 20 };

/* Reads the dictionary. Messages do not name the file. */
lk_status lk_npy_header_parse(const char *text, lk_stored_array *stored, lk_error *err);

/* Appends all that comes before the values. */
void lk_npy_header_format(lk_text *text, const lk_array *array);
