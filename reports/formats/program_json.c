#include <lockstep/program_json.h>

#include <lockstep/input.h>

#include <ctype.h>
#include <jansson.h>
#include <string.h>
#include <strings.h>

static const char *after_string(const char *quote)
{
    const char *at = quote + 1;
    while (*at && *at != '"')
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return *at ? at + 1 : at;
}

static size_t non_finite_length(const char *at)
{
    static const char *const words[] = {"infinity", "inf", "nan"};
    const size_t sign = *at == '-';
    for (size_t i = 0; i < LK_COUNT(words); i++)
        if (strncasecmp(at + sign, words[i], strlen(words[i])) == 0)
            return sign + strlen(words[i]);
    return 0;
}

static void replace_non_finite(lk_text *clean, const char *text)
{
    const char *copied = text;
    for (const char *at = text; (at = strpbrk(at, "\"-nNiI"));) {
        const size_t length = non_finite_length(at);
        if (length == 0) {
            at = *at == '"' ? after_string(at) : at + 1;
            continue;
        }
        lk_text_append(clean, copied, (size_t)(at - copied));
        lk_text_printf(clean, "%-*s", (int)length, "null");
        copied = at += length;
    }
    lk_text_append(clean, copied, strlen(copied));
}

lk_json lk_program_json_parse(lk_json_file *file, const char *name, const char *text)
{
    lk_text clean = {0};
    replace_non_finite(&clean, text);
    json_error_t fault;
    *file = (lk_json_file){.name = name};
    file->root = json_loads(lk_text_string(&clean), JSON_DECODE_INT_AS_REAL, &fault);
    if (clean.failed)
        lk_error_set(&file->error, LK_ERR_MEMORY, "no memory to read %s", name);
    else if (!*text)
        lk_error_set(&file->error, LK_ERR_INPUT, "%s is empty", name);
    else if (!file->root)
        lk_error_set(&file->error, LK_ERR_INPUT, "%s, line %d, column %d: %s JSON: %s", name,
                     fault.line, fault.column,
                     json_error_code(&fault) == json_error_premature_end_of_input ? "truncated"
                                                                                  : "not valid",
                     fault.text);
    else if (!json_is_object(file->root))
        lk_error_set(&file->error, LK_ERR_INPUT, "%s is a JSON array, not an object", name);
    lk_text_free(&clean);
    return (lk_json){.file = file, .value = file->error.status == LK_OK ? file->root : NULL};
}

lk_json lk_program_json_open(lk_json_file *file, const char *path)
{
    lk_text text = {0};
    *file = (lk_json_file){.name = path};
    if (lk_input_read(path, LK_PROGRAM_JSON_MAX_BYTES, &text, &file->error) != LK_OK)
        return (lk_json){.file = file};
    const lk_json root = lk_program_json_parse(file, path, lk_text_string(&text));
    lk_text_free(&text);
    return root;
}

bool lk_looks_like_json(const char *text, size_t length)
{
    size_t start = 0;
    while (start < length && isspace((unsigned char)text[start]))
        start++;
    return start < length && text[start] == '{';
}
