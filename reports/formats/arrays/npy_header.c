#include "npy_header.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define HOST_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>')

static const char *const codes[LK_DTYPE_COUNT] = {
    [LK_FLOAT16] = "f2",     [LK_FLOAT32] = "f4", [LK_FLOAT64] = "f8", [LK_COMPLEX64] = "c8",
    [LK_COMPLEX128] = "c16", [LK_INT8] = "i1",    [LK_INT16] = "i2",   [LK_INT32] = "i4",
    [LK_INT64] = "i8",       [LK_UINT8] = "u1",   [LK_UINT16] = "u2",  [LK_UINT32] = "u4",
    [LK_UINT64] = "u8",      [LK_BOOL] = "b1"};

static const struct {
    const char *name;
    lk_dtype dtype;
} aliases[] = {{"half", LK_FLOAT16}, {"single", LK_FLOAT32}, {"double", LK_FLOAT64},
               {"fp16", LK_FLOAT16}, {"fp32", LK_FLOAT32},   {"fp64", LK_FLOAT64}};

static bool find_dtype(const char *name, lk_dtype *dtype)
{
    for (*dtype = 0; *dtype < LK_DTYPE_COUNT; (*dtype)++)
        if (strcmp(name, codes[*dtype]) == 0 || strcasecmp(name, lk_dtype_name(*dtype)) == 0)
            return true;
    for (size_t i = 0; i < LK_COUNT(aliases); i++)
        if (strcasecmp(name, aliases[i].name) == 0) {
            *dtype = aliases[i].dtype;
            return true;
        }
    return false;
}

static lk_status parse_dtype(const char *text, lk_stored_array *stored, lk_error *err)
{
    const char *name = text + (*text && strchr("<>=|", *text));
    if (strcmp(name, "O") == 0 || strcmp(name, "O8") == 0 || strcmp(name, "O4") == 0)
        return lk_fail(err, LK_ERR_INPUT,
                       "it holds pickled Python objects, which are never read; save numbers");
    if (!find_dtype(name, &stored->layout.dtype))
        return lk_fail(err, LK_ERR_INPUT,
                       "the type '%.40s' is not one of float16/32/64, complex64/128, "
                       "int8/16/32/64, uint8/16/32/64 and bool",
                       text);
    stored->swapped = (*text == '<' || *text == '>') && *text != HOST_ORDER;
    return LK_OK;
}

/* Passes over spaces, and then over `word` if that comes next. */
static bool accept(const char **at, const char *word)
{
    *at += strspn(*at, " \t\r\n");
    if (strncmp(*at, word, strlen(word)) != 0)
        return false;
    *at += strlen(word);
    return true;
}

static bool accept_string(const char **at, char *text, size_t size)
{
    if (!accept(at, "'") && !accept(at, "\""))
        return false;
    const char *end = strchr(*at, (*at)[-1]);
    if (!end || (size_t)(end - *at) >= size)
        return false;
    memcpy(text, *at, (size_t)(end - *at));
    text[end - *at] = '\0';
    *at = end + 1;
    return true;
}

/* Reads lengths up to the first character that does not belong to them. */
static lk_status parse_lengths(const char **at, lk_array *layout, lk_error *err)
{
    layout->rank = 0;
    while (accept(at, "") && isdigit((unsigned char)**at)) {
        if (layout->rank == LK_MAX_RANK)
            return lk_fail(err, LK_ERR_INPUT, "the shape has more than %d axes", LK_MAX_RANK);
        char *end;
        layout->shape[layout->rank++] = strtoull(*at, &end, 10);
        *at = end + (*end == 'L'); /* Python 2's long integers */
        if (!accept(at, ",") && !accept(at, "x"))
            break;
    }
    return LK_OK;
}

/* Bounds the size, and clears the Fortran flag where it makes no difference. */
static lk_status settle(lk_stored_array *stored, lk_error *err)
{
    const lk_array *layout = &stored->layout;
    size_t bytes = lk_dtype_size(layout->dtype);
    int long_axes = 0;
    for (int axis = 0; axis < layout->rank; axis++) {
        const size_t length = layout->shape[axis];
        if (__builtin_mul_overflow(bytes, length ? length : 1, &bytes) || bytes > PTRDIFF_MAX)
            return lk_fail(err, LK_ERR_INPUT, "the shape is too large to address");
        long_axes += length > 1;
    }
    stored->fortran_order &= long_axes > 1 && lk_array_count(layout) > 0;
    return LK_OK;
}

static lk_status malformed(const char *at, lk_error *err)
{
    char excerpt[21] = {0};
    for (size_t i = 0; i + 1 < sizeof excerpt && at[i]; i++)
        excerpt[i] = isprint((unsigned char)at[i]) ? at[i] : '?';
    return lk_fail(err, LK_ERR_INPUT, "the .npy header is corrupt at \"%s\"", excerpt);
}

enum { HAS_TYPE = 1, HAS_ORDER = 2, HAS_SHAPE = 4, HAS_ALL = 7 };

static lk_status parse_entry(const char **at, lk_stored_array *stored, int *seen, lk_error *err)
{
    const char *start = *at;
    char word[64];
    if (!accept_string(at, word, sizeof word) || !accept(at, ":"))
        return malformed(start, err);
    if (strcmp(word, "descr") == 0 && !(*seen & HAS_TYPE)) {
        *seen |= HAS_TYPE;
        if (accept(at, "["))
            return lk_fail(err, LK_ERR_INPUT,
                           "it is a structured array; save each field as an array of its own");
        return accept_string(at, word, sizeof word) ? parse_dtype(word, stored, err)
                                                    : malformed(*at, err);
    }
    if (strcmp(word, "fortran_order") == 0 && !(*seen & HAS_ORDER)) {
        *seen |= HAS_ORDER;
        stored->fortran_order = accept(at, "True");
        return stored->fortran_order || accept(at, "False") ? LK_OK : malformed(*at, err);
    }
    if (strcmp(word, "shape") != 0 || *seen & HAS_SHAPE || !accept(at, "("))
        return malformed(start, err);
    *seen |= HAS_SHAPE;
    LK_TRY(parse_lengths(at, &stored->layout, err));
    return accept(at, ")") ? LK_OK : malformed(*at, err);
}

lk_status lk_npy_header_parse(const char *text, lk_stored_array *stored, lk_error *err)
{
    *stored = (lk_stored_array){0};
    int seen = 0;
    if (!accept(&text, "{"))
        return malformed(text, err);
    do
        LK_TRY(parse_entry(&text, stored, &seen, err));
    while (accept(&text, ",") && seen != HAS_ALL);
    if (seen != HAS_ALL || !accept(&text, "}") || (accept(&text, "") && *text))
        return malformed(text, err);
    return settle(stored, err);
}

lk_status lk_stored_array_parse(const char *dtype, const char *shape, bool fortran_order,
                                lk_stored_array *stored, lk_error *err)
{
    *stored = (lk_stored_array){.layout.rank = -1, .fortran_order = fortran_order && shape};
    LK_TRY(parse_dtype(dtype, stored, err));
    if (!shape)
        return LK_OK;
    const char *at = shape, *close = accept(&at, "(") ? ")" : accept(&at, "[") ? "]" : "";
    LK_TRY(parse_lengths(&at, &stored->layout, err));
    if (!accept(&at, close) || (accept(&at, "") && *at) || (!*close && !stored->layout.rank))
        return lk_fail(err, LK_ERR_INPUT, "expected a shape such as 3,64,64, found '%.80s'", shape);
    return settle(stored, err);
}

void lk_npy_header_format(lk_text *text, const lk_array *array)
{
    enum { PREAMBLE = LK_NPY_MAGIC_BYTES + 4, ALIGNMENT = 64 };
    lk_text dictionary = {0};
    lk_text_printf(&dictionary, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                   lk_dtype_size(array->dtype) == 1 ? '|' : HOST_ORDER, codes[array->dtype]);
    for (int axis = 0; axis < array->rank; axis++)
        lk_text_printf(&dictionary, "%s%zu", axis ? ", " : "", array->shape[axis]);
    lk_text_printf(&dictionary, "%s), }", array->rank == 1 ? "," : "");

    const size_t length = ((PREAMBLE + dictionary.length) / ALIGNMENT + 1) * ALIGNMENT - PREAMBLE;
    const unsigned char version_and_length[] = {1, 0, length & 255, length >> 8 & 255};
    lk_text_append(text, LK_NPY_MAGIC, LK_NPY_MAGIC_BYTES);
    lk_text_append(text, (const char *)version_and_length, sizeof version_and_length);
    lk_text_printf(text, "%-*s\n", (int)length - 1, lk_text_string(&dictionary));
    text->failed |= dictionary.failed;
    lk_text_free(&dictionary);
}
