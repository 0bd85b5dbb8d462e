/* Pairs the files of two folders by their paths within them. */
#include "difference_report.h"
#include "file_comparison.h"

#include <internal/list.h>
#include <lockstep/file.h>
#include <lockstep/result_file.h>

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <jansson.h>

typedef struct {
    const char *root;
    char **names;
    size_t count;
} folder;

static bool matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* Lockstep's records of a job say when and where it ran. Another program's files may have their
 * names, so the content decides. */
static bool is_record(const FTSENT *entry)
{
    if (matches("@(.git?(keep|ignore|attributes)|.DS_Store|junit.xml)", entry->fts_name))
        return true;
    json_t *root;
    if (!matches("@(result?(.previous|.refused)|manifest).json", entry->fts_name) ||
        lk_json_file_read(entry->fts_path, &root, NULL) != LK_OK)
        return false;
    const bool own =
        json_object_get(root, "schema_version") &&
        (json_object_get(root, "verdict") || json_object_get(root, "lockstep_version"));
    json_decref(root);
    return own;
}

static lk_status take_entry(const lk_file_comparison *c, folder *f, FTS *tree, FTSENT *entry,
                            size_t root_length, lk_error *err)
{
    const char *name = entry->fts_path + root_length;
    name += strspn(name, "/");
    if (entry->fts_level > 0 && entry->fts_info != FTS_DP &&
        (lk_is_ignored(c->options, name) || is_record(entry))) {
        (void)fts_set(tree, entry, FTS_SKIP);
        return LK_OK;
    }
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
        return lk_fail(err, LK_ERR_IO, "cannot read %s: %s", entry->fts_path,
                       strerror(entry->fts_errno));
    if (entry->fts_info != FTS_F && entry->fts_info != FTS_SLNONE)
        return LK_OK;
    char *copy = strdup(name), **slot = copy ? (char **)LK_APPEND(f->names, f->count) : NULL;
    if (!slot) {
        free(copy);
        return lk_fail(err, LK_ERR_MEMORY, "no memory to list %s", f->root);
    }
    *slot = copy;
    return LK_OK;
}

static int by_name(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static lk_status list_files(const lk_file_comparison *c, folder *f, lk_error *err)
{
    FTS *tree = fts_open((char *[]){(char *)f->root, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!tree)
        return lk_fail(err, LK_ERR_IO, "cannot read %s: %s", f->root, strerror(errno));
    lk_status status = LK_OK;
    size_t root_length = 0;
    for (FTSENT *entry; status == LK_OK && (entry = fts_read(tree)) != NULL;) {
        root_length = entry->fts_level == 0 ? entry->fts_pathlen : root_length;
        status = take_entry(c, f, tree, entry, root_length, err);
    }
    (void)fts_close(tree);
    if (f->count)
        qsort((void *)f->names, f->count, sizeof *f->names, by_name);
    return status;
}

static bool have_the_same_bytes(const char *one, const char *other, uint64_t *bytes)
{
    FILE *a = fopen(one, "rbe"), *b = fopen(other, "rbe");
    bool same = a && b;
    for (char left[1 << 16], right[sizeof left]; same && !(feof(a) && feof(b));) {
        const size_t got = feof(a) ? 0 : fread(left, 1, sizeof left, a);
        same = (feof(b) ? 0 : fread(right, 1, sizeof right, b)) == got &&
               memcmp(left, right, got) == 0 && !ferror(a) && !ferror(b);
        *bytes += got;
    }
    if (a)
        (void)fclose(a);
    if (b)
        (void)fclose(b);
    return same;
}

/* Some solvers call their table of forces or residuals a log. */
static bool is_table_of_numbers(const char *path)
{
    lk_array_file *file = NULL;
    bool is = lk_array_file_open(path, NULL, &file, &(lk_error){0}) == LK_OK &&
              lk_array_file_count(file) > 0;
    lk_stored_array stored;
    lk_error unused;
    for (size_t i = 0; is && i < lk_array_file_count(file); i++)
        is = lk_array_file_select(file, i, &stored, &unused) == LK_OK && !stored.is_text &&
             lk_array_count(&stored.layout) > 0;
    lk_array_file_close(file);
    return is;
}

/* A file that holds no arrays must have the same bytes, unless it is only for people to look at. */
static lk_status compare_file(lk_file_comparison *c, const folder *got, const folder *want,
                              const char *name, lk_error *err)
{
    lk_path a, b;
    LK_TRY(lk_path_format(&a, err, "%s/%s", got->root, name));
    LK_TRY(lk_path_format(&b, err, "%s/%s", want->root, name));
    const bool for_people = matches("*.log", name)
                                ? !is_table_of_numbers(a.text) && !is_table_of_numbers(b.text)
                                : matches("*.@(md|png|jpg|jpeg|gif|svg|pdf|mp4|html)", name);
    lk_array_format format;
    lk_error why;
    const bool raw = c->options->raw != NULL;
    if (!for_people && (lk_array_format_of(a.text, raw, &format, &why) == LK_OK ||
                        lk_array_format_of(b.text, raw, &format, &why) == LK_OK ||
                        why.status == LK_ERR_IO || strstr(why.message, " is damaged"))) {
        lk_compare_file_pair(c, a.text, b.text, name);
        return LK_OK;
    }
    uint64_t bytes = 0;
    if (for_people) {
        lk_report_array(name, LK_SKIP, "logs and pictures are not compared", c->listing, c->result);
    } else if (have_the_same_bytes(a.text, b.text, &bytes)) {
        lk_report_array(name, LK_PASS, "the same bytes", c->listing, c->result);
        c->total.compared += bytes > 0;
    } else {
        lk_error_prefix(&why, "the bytes differ (--ignore leaves a file out)");
        lk_report_array(name, LK_FAIL, why.message, c->listing, c->result);
    }
    return LK_OK;
}

static lk_status compare_listed(lk_file_comparison *c, folder *got, folder *want, lk_error *err)
{
    LK_TRY(list_files(c, got, err));
    LK_TRY(list_files(c, want, err));
    for (size_t i = 0, k = 0; i < got->count || k < want->count;) {
        const int order = i == got->count    ? 1
                          : k == want->count ? -1
                                             : strverscmp(got->names[i], want->names[k]);
        if (order < 0)
            lk_report_missing(c, got->names[i], got->root, want->root);
        else if (order > 0)
            lk_report_missing(c, want->names[k], want->root, got->root);
        else
            LK_TRY(compare_file(c, got, want, got->names[i], err));
        i += order <= 0;
        k += order >= 0;
    }
    return LK_OK;
}

void lk_compare_folders(lk_file_comparison *c, const char *got, const char *want)
{
    folder folders[] = {{.root = got}, {.root = want}};
    lk_error fault;
    if (compare_listed(c, &folders[0], &folders[1], &fault) != LK_OK)
        lk_note_fault(c, &fault);
    for (folder *f = folders; f < folders + LK_COUNT(folders); f++) {
        for (size_t i = 0; i < f->count; i++)
            free(f->names[i]);
        free((void *)f->names);
    }
}
