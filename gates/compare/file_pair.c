/* Pairs the arrays of two files by name. */
#include "file_comparison.h"

typedef struct {
    const char *path;
    lk_array_file *file;
} side;

/* Columns are also found by a similar name, which must not pair one with two. */
static bool find_partner(const side *one, size_t index, const side *other, size_t *partner)
{
    size_t back;
    return lk_array_file_find(other->file, lk_array_file_name(one->file, index), partner) &&
           lk_array_file_find(one->file, lk_array_file_name(other->file, *partner), &back) &&
           back == index;
}

static const char *full_name(lk_text *text, const char *prefix, const char *name)
{
    text->length = 0;
    lk_text_printf(text, "%s%s%s", prefix, *prefix && *name ? "/" : "", name);
    return text->length ? text->data : "array";
}

/* Fails each array of `one` that `other` lacks. It is opened all the same, so that a pickle or a
 * damaged member is an error. */
static void report_unpaired(lk_file_comparison *c, const side *one, const side *other,
                            const char *prefix)
{
    lk_text text = {0};
    for (size_t i = 0, partner; i < lk_array_file_count(one->file); i++) {
        const char *name = full_name(&text, prefix, lk_array_file_name(one->file, i));
        if (find_partner(one, i, other, &partner) || lk_is_ignored(c->options, name))
            continue;
        lk_stored_array stored;
        lk_error fault;
        if (lk_status_exit_code(lk_array_file_select(one->file, i, &stored, &fault)) == 2)
            lk_note_fault(c, &fault);
        else
            lk_report_missing(c, name, one->path, other->path);
    }
    lk_text_free(&text);
}

static void compare_arrays(lk_file_comparison *c, const side *got, const side *want,
                           const char *prefix)
{
    /* An array with no name pairs with the only one of an archive. */
    const bool alone =
        lk_array_file_count(got->file) == 1 && lk_array_file_count(want->file) == 1 &&
        !(lk_array_file_is_archive(got->file) && lk_array_file_is_archive(want->file));
    lk_text text = {0};
    for (size_t i = 0, partner = 0; i < lk_array_file_count(got->file); i++) {
        if (!alone && !find_partner(got, i, want, &partner))
            continue;
        const char *name =
            full_name(&text, prefix, alone ? "" : lk_array_file_name(want->file, partner));
        lk_error fault;
        if (!lk_is_ignored(c->options, name) &&
            lk_compare_array_pair(c, (lk_array_in_file){got->file, i},
                                  (lk_array_in_file){want->file, partner}, name, &fault) != LK_OK)
            lk_note_fault(c, &fault);
    }
    lk_text_free(&text);
    if (!alone) {
        report_unpaired(c, got, want, prefix);
        report_unpaired(c, want, got, prefix);
    }
}

void lk_compare_file_pair(lk_file_comparison *c, const char *got, const char *want,
                          const char *prefix)
{
    side a = {.path = got}, b = {.path = want};
    lk_error fault;
    if (lk_array_file_open(got, c->options->raw, &a.file, &fault) == LK_OK &&
        lk_array_file_open(want, c->options->raw, &b.file, &fault) == LK_OK) {
        lk_array_file_follow(b.file, a.file);
        compare_arrays(c, &a, &b, prefix);
    } else {
        lk_note_fault(c, &fault);
    }
    lk_array_file_close(b.file);
    lk_array_file_close(a.file);
}
