#include "json_scan.h"

#include <lockstep/number.h>

#include <jansson.h>
#include <string.h>
#include <strings.h>

enum { MOST_DEPTH = 2048 };

static inline const char *skip_blanks(const char *at)
{
    while (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')
        at++;
    return at;
}

/* Each of these returns the end of what it passes over, or NULL if that is not valid. */
static inline const char *skip_string(const char *at)
{
    for (at++; *(at += strcspn(at, "\"\\\n")) == '\\' && at[1];)
        at += 2;
    return *at == '"' ? at + 1 : NULL;
}

static inline const char *skip_digits(const char *at)
{
    const char *const start = at;
    while (*at >= '0' && *at <= '9')
        at++;
    return at > start ? at : NULL;
}

static inline const char *skip_scalar(const char *start)
{
    static const char *const words[] = {"true", "false", "null", "infinity", "inf", "nan"};
    start += *start == '-';
    const char *at = skip_digits(start);
    for (size_t i = 0; !at && i < LK_COUNT(words); i++)
        if (strncasecmp(start, words[i], strlen(words[i])) == 0)
            return start + strlen(words[i]);
    if (at && *at == '.')
        at = skip_digits(at + 1);
    if (at && (*at == 'e' || *at == 'E'))
        at = skip_digits(at + 1 + (at[1] == '+' || at[1] == '-'));
    return at;
}

typedef struct {
    const char *const *keys;
    size_t count;
    const char **values;
} wanted;

static const char *skip_container(const char *at, int depth, const wanted *members);

static inline const char *skip_value(const char *at, int depth)
{
    if (*at == '{' || *at == '[')
        return depth < MOST_DEPTH ? skip_container(at, depth + 1, NULL) : NULL;
    return *at == '"' ? skip_string(at) : skip_scalar(at);
}

static inline const char *skip_key(const char *at, const wanted *members)
{
    const char *const end = *at == '"' ? skip_string(at) : NULL;
    const char *const colon = end ? skip_blanks(end) : NULL;
    if (!colon || *colon != ':')
        return NULL;
    const char *const value = skip_blanks(colon + 1);
    const size_t length = (size_t)(end - at) - 2;
    for (size_t i = 0; members && i < members->count; i++) {
        const char *key = members->keys[i];
        if (*key == at[1] && strncmp(key, at + 1, length) == 0 && !key[length]) {
            members->values[i] = value;
            break;
        }
    }
    return value;
}

static const char *skip_container(const char *at, int depth, const wanted *members)
{
    const char close = *at == '{' ? '}' : ']';
    at = skip_blanks(at + 1);
    if (*at == close)
        return at + 1;
    for (;; at = skip_blanks(at + 1)) {
        at = close == '}' ? skip_key(at, members) : at;
        at = at ? skip_value(at, depth) : NULL;
        if (!at)
            return NULL;
        at = skip_blanks(at);
        if (*at != ',')
            return *at == close ? at + 1 : NULL;
    }
}

const char *lk_scan_members(const char *object, const char *const *keys, size_t count,
                            const char **values)
{
    memset((void *)values, 0, count * sizeof *values);
    return object && *object == '{' ? skip_container(object, 1, &(wanted){keys, count, values})
                                    : NULL;
}

bool lk_scan_document(const char *text, const char *const *keys, size_t count, const char **values)
{
    const char *end = lk_scan_members(skip_blanks(text), keys, count, values);
    return end && !*skip_blanks(end);
}

const char *lk_scan_member(const char *object, const char *key)
{
    const char *value;
    (void)lk_scan_members(object, &key, 1, &value);
    return value;
}

const char *lk_scan_first(const char *array)
{
    const char *item = array && *array == '[' ? skip_blanks(array + 1) : NULL;
    return item && *item != ']' ? item : NULL;
}

const char *lk_scan_next(const char *item, const char *end)
{
    end = end ?: skip_value(item, 0);
    end = end ? skip_blanks(end) : NULL;
    return end && *end == ',' ? skip_blanks(end + 1) : NULL;
}

double lk_scan_number(const char *value, double fallback)
{
    char word[400];
    const char *end = value ? skip_scalar(value) : NULL;
    if (!end || (size_t)(end - value) >= sizeof word)
        return fallback;
    memcpy(word, value, (size_t)(end - value));
    word[end - value] = '\0';
    double number;
    return lk_number_parse(word, '.', &number) ? number : fallback;
}

const char *lk_scan_string(const char *value, lk_text *text)
{
    text->length = 0;
    const char *end = value && *value == '"' ? skip_string(value) : NULL;
    if (!end)
        return "";
    const size_t length = (size_t)(end - value);
    json_t *decoded =
        memchr(value, '\\', length) ? json_loadb(value, length, JSON_DECODE_ANY, NULL) : NULL;
    if (decoded)
        lk_text_append(text, json_string_value(decoded), json_string_length(decoded));
    else
        lk_text_append(text, value + 1, length - 2);
    json_decref(decoded);
    return lk_text_string(text);
}

bool lk_scan_is(const char *value, const char *string)
{
    const size_t length = strlen(string);
    return value && *value == '"' && strncmp(value + 1, string, length) == 0 &&
           value[length + 1] == '"';
}
