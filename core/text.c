#include <lockstep/text.h>

#include <internal/list.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char replacement[] = "\xef\xbf\xbd";

static bool reserve(lk_text *text, size_t extra)
{
    text->failed =
        text->failed || !LK_RESERVE(text->data, text->capacity, text->length + extra + 64);
    return !text->failed;
}

void lk_text_append(lk_text *text, const char *bytes, size_t count)
{
    if (!reserve(text, count))
        return;
    memcpy(text->data + text->length, bytes, count);
    text->length += count;
    text->data[text->length] = '\0';
}

void lk_text_vprintf(lk_text *text, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    const int count = vsnprintf(NULL, 0, format, args);
    if (count >= 0 && reserve(text, (size_t)count)) {
        vsnprintf(text->data + text->length, (size_t)count + 1, format, again);
        text->length += (size_t)count;
    }
    va_end(again);
}

void lk_text_printf(lk_text *text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    lk_text_vprintf(text, format, args);
    va_end(args);
}

/* The length of the character at `at`; 0 if it is not valid UTF-8, or is U+FFFE or U+FFFF. */
static size_t character_length(const char *at)
{
    static const unsigned least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)at;
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;
    const size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    unsigned code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    const bool reserved = (code >= 0xd800 && code < 0xe000) || (code | 1) == 0xffff;
    return code < least[length] || code > 0x10ffff || reserved ? 0 : length;
}

static size_t printable_length(const char *at)
{
    return (unsigned char)*at < ' ' || *at == 0x7f ? 0 : character_length(at);
}

/* Not every POSIX shell has $'...', but each has printf. Its output would lose the newlines at its
 * end, so those are cut from IFS, which a shell starts as space, tab and newline. */
static void append_escaped_word(lk_text *text, const char *word)
{
    const char *end = word + strlen(word);
    while (end > word && end[-1] == '\n')
        end--;
    lk_text_printf(text, "\"$(printf '");
    for (const char *at = word; at < end;) {
        const size_t length =
            strchr("'\\%!", *at) || (at == word && *at == '-') ? 0 : printable_length(at);
        if (length)
            lk_text_append(text, at, length);
        else
            lk_text_printf(text, "\\%03o", (unsigned char)*at);
        at += length ? length : 1;
    }
    lk_text_printf(text, "')");
    for (; *end; end++)
        lk_text_printf(text, "${IFS#??}");
    lk_text_printf(text, "\"");
}

void lk_text_shell_word(lk_text *text, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,@%";
    if (*word && !word[strspn(word, plain)]) {
        lk_text_append(text, word, strlen(word));
        return;
    }
    for (const char *at = word; *at; at += printable_length(at))
        if (!printable_length(at)) {
            append_escaped_word(text, word);
            return;
        }
    lk_text_append(text, "'", 1);
    for (; *word; word++)
        if (*word == '\'')
            lk_text_append(text, "'\\''", 4);
        else
            lk_text_append(text, word, 1);
    lk_text_append(text, "'", 1);
}

/* Appends the character at `at`, or its replacement, and returns where the next one starts. */
static const char *append_character(lk_text *text, const char *at)
{
    const size_t length = character_length(at);
    lk_text_append(text, length ? at : replacement, length ? length : strlen(replacement));
    return at + (length ? length : 1);
}

void lk_text_utf8(lk_text *text, const char *words)
{
    while (*words)
        words = append_character(text, words);
}

void lk_text_markup(lk_text *text, const char *words)
{
    while (*words) {
        if (strchr("<>&\"'\n\r\t", *words)) {
            lk_text_printf(text, "&#%d;", *words++);
        } else if ((unsigned char)*words < ' ') {
            lk_text_append(text, replacement, strlen(replacement));
            words++;
        } else {
            words = append_character(text, words);
        }
    }
}

const char *lk_text_string(const lk_text *text)
{
    return text->length ? text->data : "";
}

void lk_text_free(lk_text *text)
{
    free(text->data);
    *text = (lk_text){0};
}
