/* The lines of a plain or gzipped file, or of text in memory, through a bounded buffer. */
#pragma once

#include <lockstep/text.h>

#include <stdbool.h>
#include <stddef.h>
#include <zlib.h>

enum { LK_LINE_MAX_BYTES = 16 << 20 };

typedef struct {
    const char *text; /* not terminated, without its line end; NULL after the last line */
    size_t length;
} lk_line;

typedef struct {
    const char *path;
    size_t number; /* of the line last returned, from 1 */
    gzFile file;
    char *buffer;
    size_t capacity;
    const char *at, *end; /* what has not been returned yet */
    const char *feed;     /* the first LF at or after `at`, or `end`; NULL if not looked for yet */
    bool drained;
} lk_line_reader;

/* Reads the first block, without any byte-order mark. Release with lk_line_reader_close, even after
 * an error. */
lk_status lk_line_reader_open(lk_line_reader *reader, const char *path, lk_error *err);

/* Needs no release. */
lk_line_reader lk_line_reader_of_text(const char *path, const char *text);

/* Lines end in LF, CRLF or CR. The line is valid until the next call. */
lk_status lk_line_reader_next(lk_line_reader *reader, lk_line *line, lk_error *err);

/* Appends all that is unread, which must not take `text` past `limit` bytes. */
lk_status lk_line_reader_rest(lk_line_reader *reader, size_t limit, lk_text *text, lk_error *err);

void lk_line_reader_close(lk_line_reader *reader);
