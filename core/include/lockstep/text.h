/* A string that grows. */
#ifndef LOCKSTEP_TEXT_H
#define LOCKSTEP_TEXT_H

#include <lockstep/status.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

LK_BEGIN_API

/* Start from {0}. When memory runs out, `failed` is set and later appends do nothing, so one test
 * at the end covers them all. */
typedef struct {
    char *data; /* NUL-terminated; NULL until the first append */
    size_t length, capacity;
    bool failed;
} lk_text;

void lk_text_append(lk_text *text, const char *bytes, size_t count);
void lk_text_printf(lk_text *text, const char *format, ...) LK_PRINTF(2, 3);
void lk_text_vprintf(lk_text *text, const char *format, va_list args) LK_PRINTF(2, 0);

/* Appends `word` so that a POSIX shell reads it back as that one word. What it appends is one line
 * of valid UTF-8, whatever the bytes of `word`. */
void lk_text_shell_word(lk_text *text, const char *word);

/* Appends `words` as XML or HTML text, also fit for a quoted attribute. Control characters and
 * invalid UTF-8, which XML cannot hold, become U+FFFD. */
void lk_text_markup(lk_text *text, const char *words);

/* Appends `words` with invalid UTF-8 replaced by U+FFFD. */
void lk_text_utf8(lk_text *text, const char *words);

/* The text so far; "" if there is none. */
const char *lk_text_string(const lk_text *text);

void lk_text_free(lk_text *text);

LK_END_API
#endif
