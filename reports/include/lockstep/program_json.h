/* JSON as programs write it, which is not always JSON. json_input.h reads what people write. */
#ifndef LOCKSTEP_PROGRAM_JSON_H
#define LOCKSTEP_PROGRAM_JSON_H

#include <lockstep/json_input.h>

LK_BEGIN_API

enum { LK_PROGRAM_JSON_MAX_BYTES = 1 << 30 };

/* Like lk_json_parse, but bare NaN and Infinity become null, the last of two equal keys counts,
 * and every number is a double, however long. The top level must be an object. */
lk_json lk_program_json_parse(lk_json_file *file, const char *name, const char *text);

/* The same for a plain or gzipped file. */
lk_json lk_program_json_open(lk_json_file *file, const char *path);

/* Whether `text` begins as a JSON object does. */
bool lk_looks_like_json(const char *text, size_t length);

LK_END_API

#endif
