/* Reads a user's text file whole. */
#ifndef LOCKSTEP_INPUT_H
#define LOCKSTEP_INPUT_H

#include <lockstep/text.h>

LK_BEGIN_API

/* Fills the empty `text` from a plain or gzipped file, without any UTF-8 byte order mark. A file
 * past `limit` bytes, or with NUL bytes as UTF-16 has, is refused. On failure `text` is empty. */
lk_status lk_input_read(const char *path, size_t limit, lk_text *text, lk_error *err);

LK_END_API
#endif
