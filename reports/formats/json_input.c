#include <lockstep/json_input.h>

#include <lockstep/input.h>

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { SIZE_LIMIT = 16 << 20 };

lk_json lk_json_parse(lk_json_file *file, const char *name, const char *text)
{
    json_error_t fault;
    *file = (lk_json_file){.name = name, .root = json_loads(text, JSON_REJECT_DUPLICATES, &fault)};
    if (!file->root)
        lk_error_set(&file->error, LK_ERR_INPUT, "%s: line %d, column %d: not valid JSON: %s", name,
                     fault.line, fault.column, fault.text);
    return (lk_json){.file = file, .value = file->root};
}

lk_json lk_json_open(lk_json_file *file, const char *path)
{
    lk_text text = {0};
    *file = (lk_json_file){.name = path};
    if (lk_input_read(path, SIZE_LIMIT, &text, &file->error) != LK_OK)
        return (lk_json){.file = file};
    const lk_json root = lk_json_parse(file, path, lk_text_string(&text));
    lk_text_free(&text);
    return root;
}

lk_status lk_json_close(lk_json_file *file, lk_error *err)
{
    json_decref(file->root);
    file->root = NULL;
    if (err && file->error.status != LK_OK)
        *err = file->error;
    return file->error.status;
}

void lk_json_refuse(lk_json at, const char *format, ...)
{
    if (at.file->error.status != LK_OK)
        return;
    char cause[sizeof at.file->error.message];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    lk_error_set(&at.file->error, LK_ERR_INPUT, "%s: %s%s%s", at.file->name, at.place,
                 at.place[0] ? ": " : "", cause);
}

/* Whether `at` is there and `acceptable`. If it is there and not, refuses it and shows it. */
static bool LK_PRINTF(3, 4) expect(lk_json at, bool acceptable, const char *format, ...)
{
    if (!at.value || acceptable)
        return at.value != NULL;
    char wanted[512];
    va_list args;
    va_start(args, format);
    vsnprintf(wanted, sizeof wanted, format, args);
    va_end(args);
    char *found = json_dumps(at.value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    lk_json_refuse(at, "expected %s, found %.60s", wanted, found ? found : "something else");
    free(found);
    return false;
}

static int position_in(const char *list, const char *word)
{
    for (int position = 0; *list; position++) {
        const size_t length = strcspn(list, ",");
        if (length == strlen(word) && strncasecmp(list, word, length) == 0)
            return position;
        list += length + strspn(list + length, ", ");
    }
    return -1;
}

static lk_json LK_PRINTF(3, 4) child(lk_json parent, json_t *value, const char *format, ...)
{
    const size_t used = strlen(parent.place);
    va_list args;
    va_start(args, format);
    vsnprintf(parent.place + used, sizeof parent.place - used, format, args);
    va_end(args);
    parent.value = value;
    return parent;
}

static lk_json member(lk_json object, const char *key, json_t *value)
{
    return child(object, value, "%s%s", object.place[0] ? "." : "", key);
}

void lk_json_keys(lk_json object, const char *known)
{
    if (!expect(object, json_is_object(object.value), "an object"))
        return;
    const char *key;
    json_t *value;
    json_object_foreach (object.value, key, value)
        if (position_in(known, key) < 0)
            lk_json_refuse(member(object, key, value), "unknown key; the keys here are %s", known);
}

lk_json lk_json_get(lk_json object, const char *key)
{
    lk_json found = member(object, key, NULL);
    if (!expect(object, json_is_object(object.value), "an object"))
        return found;
    const char *name;
    json_t *value;
    json_object_foreach (object.value, name, value) {
        if (strcasecmp(name, key) != 0)
            continue;
        if (found.value)
            lk_json_refuse(found, "given twice, in different letter case");
        found.value = value;
    }
    return found;
}

lk_json lk_json_need(lk_json object, const char *key)
{
    const lk_json found = lk_json_get(object, key);
    if (object.value && !found.value)
        lk_json_refuse(found, "missing");
    return found;
}

size_t lk_json_length(lk_json array, size_t least, size_t most)
{
    const size_t length = json_array_size(array.value);
    const bool fits = json_is_array(array.value) && length >= least && length <= most;
    if (least == most)
        return expect(array, fits, "an array of %zu items", least) ? length : 0;
    return expect(array, fits, "an array of %zu to %zu items", least, most) ? length : 0;
}

lk_json lk_json_item(lk_json array, size_t index)
{
    return child(array, json_array_get(array.value, index), "[%zu]", index);
}

double lk_json_number(lk_json at, double least, double most, double fallback)
{
    const double value = json_number_value(at.value);
    const bool valid =
        expect(at, json_is_number(at.value), "a number") &&
        expect(at, value >= least && value <= most, "a number from %g to %g", least, most);
    return valid ? value : fallback;
}

int64_t lk_json_integer(lk_json at, int64_t least, int64_t most, int64_t fallback)
{
    /* 1e6 and 64.0 are whole numbers too, as far as a double holds them exactly. */
    const double real = json_real_value(at.value);
    const bool whole = json_is_real(at.value) && real == floor(real) && fabs(real) <= 0x1p53;
    const int64_t value = whole ? (int64_t)real : json_integer_value(at.value);
    const bool fits = (whole || json_is_integer(at.value)) && value >= least && value <= most;
    return expect(at, fits, "an integer from %" PRId64 " to %" PRId64, least, most) ? value
                                                                                    : fallback;
}

bool lk_json_boolean(lk_json at, bool fallback)
{
    return expect(at, json_is_boolean(at.value), "true or false") ? json_is_true(at.value)
                                                                  : fallback;
}

const char *lk_json_string(lk_json at, const char *fallback)
{
    return expect(at, json_is_string(at.value), "a string") ? json_string_value(at.value)
                                                            : fallback;
}

void lk_json_version(lk_json at, int known)
{
    if (lk_json_integer(at, 0, INT32_MAX, known) != known)
        lk_json_refuse(at, "unknown version; this Lockstep reads %d", known);
}

int lk_json_choice(lk_json at, const char *choices, int fallback)
{
    const int position =
        json_is_string(at.value) ? position_in(choices, json_string_value(at.value)) : -1;
    return expect(at, position >= 0, "one of %s", choices) ? position : fallback;
}

void lk_json_numbers(lk_json at, size_t count, double least, double most, double *values)
{
    const size_t length = lk_json_length(at, count, count);
    for (size_t i = 0; i < length; i++)
        values[i] = lk_json_number(lk_json_item(at, i), least, most, values[i]);
}
