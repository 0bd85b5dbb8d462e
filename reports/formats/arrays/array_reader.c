/* What the reader of each format is offered: names, texts and boxes. */
#include "array_reader.h"

#include <lockstep/text.h>

#include <ctype.h>

enum { MOST_ARRAYS = 1000000, MOST_KEPT_TEXTS = 100000, KEPT_TEXT_BYTES = 80 };

/* A column's name without what a spreadsheet's user may change. */
static size_t loosen(const char *name, char loose[256])
{
    size_t length = 0;
    for (; *name && length < 256; name++)
        if (!strchr(" _-", *name))
            loose[length++] = (char)tolower((unsigned char)*name);
    return length;
}

lk_status lk_array_file_add(lk_array_file *file, const char *name, lk_error *err)
{
    if (file->count == MOST_ARRAYS)
        return lk_fail(err, LK_ERR_INPUT, "%s has more than %d arrays", file->path, MOST_ARRAYS);
    lk_text unique = {0};
    lk_text_printf(&unique, "%s", name);
    /* The first few repeats are numbered in turn; the array's own number is sure to end this. */
    for (size_t n = 2; unique.data && lk_table_find(&file->indices, unique.data, unique.length);
         n += n == 9 ? file->count : 1) {
        unique.length = 0;
        lk_text_printf(&unique, "%s (%zu)", name, n);
    }
    lk_table_entry *entry = lk_table_add(&file->indices, lk_text_string(&unique), unique.length);
    lk_text_free(&unique);
    const char **slot = entry ? (const char **)LK_APPEND(file->names, file->count) : NULL;
    if (!slot)
        return lk_fail(err, LK_ERR_MEMORY, "no memory to list %s", file->path);
    *slot = entry->key;
    entry->value = file->count - 1;
    char loose[256];
    entry = file->format == LK_ARRAYS_COLUMNS
                ? lk_table_add(&file->loose_indices, loose, loosen(*slot, loose))
                : NULL;
    if (entry)
        entry->value = file->count - 1;
    return LK_OK;
}

uint64_t lk_array_file_intern(lk_array_file *file, const char *text, size_t length)
{
    const uint64_t hash = lk_hash(text, length) | 1;
    lk_table_entry *entry =
        file->texts.count < MOST_KEPT_TEXTS ? lk_table_add(&file->texts, &hash, sizeof hash) : NULL;
    if (entry && !entry->value)
        entry->value =
            (uintptr_t)strndup(text, length < KEPT_TEXT_BYTES ? length : KEPT_TEXT_BYTES);
    return hash;
}

const char *lk_array_file_text(const lk_array_file *file, uint64_t value)
{
    const lk_table_entry *entry = lk_table_find(&file->texts, &value, sizeof value);
    return entry ? (const char *)(uintptr_t)entry->value : value ? NULL : "";
}

bool lk_array_file_find(const lk_array_file *file, const char *name, size_t *index)
{
    char loose[256];
    const lk_table_entry *entry =
        lk_table_find(&file->indices, name, strlen(name))
            ?: lk_table_find(&file->loose_indices, loose, loosen(name, loose));
    *index = entry ? entry->value : 0;
    return entry != NULL;
}

void lk_box_copy(void *values, const lk_box *box, const void *whole, const size_t *shape, int rank,
                 size_t value_bytes)
{
    const size_t row = rank ? box->extent[rank - 1] : 1, count = lk_box_count(box, rank);
    for (size_t done = 0; done < count; done += row)
        memcpy((char *)values + done * value_bytes,
               (const char *)whole + lk_box_index(box, shape, rank, done) * value_bytes,
               row * value_bytes);
}
