/* CSV and text columns. Each column is an array of doubles, with NaN where there is no number, and
 * the words in it are an array of texts. Lines that do not fit the table make one more column. */
#include "array_reader.h"
#include "column_layout.h"
#include "column_store.h"
#include "csv/csv_lines.h"

#include <lockstep/text.h>

#include <ctype.h>
#include <math.h>

typedef struct {
    char *name;
    bool has_numbers, has_words;
} column;

typedef struct {
    lk_column_store numbers, words;
    column *columns;
} table;

typedef struct {
    const lk_column_store *store;
    size_t column;
    bool is_text;
} entry;

typedef struct {
    lk_array_file *file;
    lk_column_layout layout;
    table main, rest, titles;
    bool ragged;  /* under the header */
    size_t named; /* the fields that a row must have */
    entry *entries;
    size_t count;
} columns_file;

/* A double would take two such integers for the same. */
static bool is_long_integer(const char *text, double value)
{
    return fabs(value) >= 0x1p53 && !text[strspn(text, "+-0123456789 ")];
}

static void set_cell(columns_file *c, table *t, size_t index, lk_csv *csv, size_t field)
{
    double value = NAN;
    const char *text = lk_csv_field(csv, field);
    const bool is_number = lk_cell_number(text, c->layout.mark, &value);
    t->columns[index].has_numbers |= is_number;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    lk_column_store_set(&t->numbers, index, bits);
    text = is_number && !is_long_integer(text, value) ? "" : lk_csv_name(csv, field);
    if (!*text)
        return;
    t->columns[index].has_words = true;
    lk_column_store_set(&t->words, index, lk_array_file_intern(c->file, text, strlen(text)));
}

static lk_status add_row(table *t, lk_error *err)
{
    LK_TRY(lk_column_store_add_row(&t->numbers, err));
    return lk_column_store_add_row(&t->words, err);
}

static bool fits(const columns_file *c, const lk_csv *csv)
{
    return lk_csv_field_count(csv) >= c->named && lk_csv_filled_count(csv) <= c->layout.width;
}

static lk_status take_row(columns_file *c, table *t, lk_csv *csv, lk_error *err)
{
    const bool in_table = t == &c->main;
    const size_t count = in_table ? c->layout.width : lk_csv_filled_count(csv);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || !in_table)
            LK_TRY(add_row(t, err));
        set_cell(c, t, in_table ? i : 0, csv, i);
    }
    return LK_OK;
}

static size_t count_numbers(const columns_file *c, const lk_csv *csv)
{
    size_t numbers = 0;
    double value;
    for (size_t i = 0; i < lk_csv_field_count(csv); i++)
        numbers += lk_cell_number(lk_csv_field(csv, i), c->layout.mark, &value);
    return numbers;
}

static void name_column(columns_file *c, size_t index, const char *name, size_t length)
{
    free(c->main.columns[index].name);
    c->main.columns[index].name = length ? strndup(name, length) : NULL;
}

/* As NumPy and gnuplot have it, the last comment above the numbers may name the columns. */
static void take_comment(columns_file *c, const char *comment)
{
    const char cuts[] = {c->layout.separator, c->layout.separator == ' ' ? '\t' : '\0', '\0'};
    size_t count = 0;
    bool names = true;
    for (const char *at = comment + strspn(comment, "#% \t"); *at && names; count++) {
        size_t length = strcspn(at, cuts);
        const char *next = at + length + (at[length] != '\0');
        while (length && at[length - 1] == ' ')
            length--;
        names = count < c->layout.width && !isdigit((unsigned char)*at);
        if (names)
            name_column(c, count, at, length);
        at = next + strspn(next, " \t");
    }
    for (size_t i = 0; (!names || count < c->layout.width) && i < c->layout.width; i++)
        name_column(c, i, "", 0);
}

static bool has_decimal(const char *text)
{
    for (size_t length; *text; text += length + (text[length] != '\0')) {
        char word[64] = "";
        length = strcspn(text, " =:");
        strncat(word, text, length < sizeof word ? length : 0);
        if (strpbrk(word, ".eE") && lk_cell_number(word, '.', &(double){0}))
            return true;
    }
    return false;
}

/* Above the header, "Re = 100", "drag 5.58" and a line of numbers are results, not titles. */
static bool is_result(const columns_file *c, const lk_csv *csv)
{
    const size_t count = lk_csv_filled_count(csv);
    for (size_t i = 0; i < count; i++)
        if (has_decimal(lk_csv_field(csv, i)))
            return true;
    const char *last = lk_csv_field(csv, count - 1),
               *sign = strrchr(last, '=') ?: strstr(last, ": ");
    const bool follows_sign = sign || (count > 1 && strpbrk(lk_csv_field(csv, count - 2), "=:"));
    return count_numbers(c, csv) == count ||
           (follows_sign && lk_cell_number(sign ? sign + 1 : last, '.', &(double){0}));
}

static bool is_header(const columns_file *c, const lk_csv *csv)
{
    size_t names = 0;
    for (size_t i = 0; i < lk_csv_field_count(csv); i++)
        names += *lk_csv_field(csv, i) != '\0';
    /* A spreadsheet pads a title to the table's width. */
    const bool is_title = names == 1 && c->layout.width > 1 && *lk_csv_field(csv, 0);
    return fits(c, csv) && !is_title && count_numbers(c, csv) == 0;
}

/* The line of the header, or 0 if numbers come first. */
static lk_status find_header(const columns_file *c, size_t *line, lk_error *err)
{
    lk_csv *csv;
    LK_TRY(lk_columns_open(c->file->path, c->layout.separator, &csv, err));
    *line = 0;
    for (bool found = true; found && !*line;) {
        (void)lk_csv_next(csv, &found, NULL);
        if (!found || lk_csv_is_comment(csv))
            continue;
        *line = is_header(c, csv) ? lk_csv_line(csv) : 0;
        found = !fits(c, csv) || count_numbers(c, csv) == 0;
    }
    lk_csv_close(csv);
    return LK_OK;
}

static lk_status read_rows(columns_file *c, lk_csv *csv, size_t header, lk_error *err)
{
    for (;;) {
        bool found;
        LK_TRY(lk_csv_next(csv, &found, err));
        if (!found)
            return LK_OK;
        const size_t line = lk_csv_line(csv);
        if (lk_csv_is_comment(csv)) {
            if (!header && c->main.numbers.rows == 0)
                take_comment(c, lk_csv_field(csv, 0));
        } else if (line == header) {
            c->named = lk_csv_filled_count(csv);
            for (size_t i = 0; i < c->named; i++)
                name_column(c, i, lk_csv_field(csv, i), strlen(lk_csv_name(csv, i)));
        } else if (line < header) {
            LK_TRY(take_row(c, is_result(c, csv) ? &c->rest : &c->titles, csv, err));
        } else {
            c->ragged |= !fits(c, csv);
            LK_TRY(take_row(c, fits(c, csv) ? &c->main : &c->rest, csv, err));
        }
    }
}

static lk_status add_entry(columns_file *c, entry added, const char *name, lk_error *err)
{
    entry *slot = LK_APPEND(c->entries, c->count);
    if (!slot)
        return lk_fail(err, LK_ERR_MEMORY, "no memory to list %s", c->file->path);
    *slot = added;
    return lk_array_file_add(c->file, name, err);
}

static lk_status list_columns(columns_file *c, const table *t, lk_error *err)
{
    lk_status status = LK_OK;
    for (size_t i = 0; i < t->numbers.columns && status == LK_OK; i++) {
        const column *own = &t->columns[i];
        const bool numeric = own->has_numbers || (own->name && !own->has_words);
        lk_text name = {0};
        if (own->name || t != &c->main)
            lk_text_printf(&name, "%s", own->name ?: t == &c->rest ? "other lines" : "first lines");
        else
            lk_text_printf(&name, "column %zu", i + 1);
        if (numeric)
            status = add_entry(c, (entry){&t->numbers, i, false}, lk_text_string(&name), err);
        lk_text_printf(&name, "%s", numeric ? "/text" : "");
        if (own->has_words && status == LK_OK)
            status = add_entry(c, (entry){&t->words, i, true}, lk_text_string(&name), err);
        lk_text_free(&name);
    }
    return status;
}

static bool start_table(table *t, size_t width)
{
    t->columns = calloc(width, sizeof *t->columns);
    t->numbers.columns = t->words.columns = t->columns ? width : 0;
    return t->columns != NULL;
}

static lk_status open_file(lk_array_file *file, lk_error *err)
{
    lk_column_layout layout;
    LK_TRY(lk_column_layout_of(file->path, &layout, err));
    columns_file *c = file->state = calloc(1, sizeof *c);
    if (!c || !start_table(&c->main, layout.width) || !start_table(&c->rest, 1) ||
        !start_table(&c->titles, 1))
        return lk_fail(err, LK_ERR_MEMORY, "no memory to read %s", file->path);
    c->file = file;
    c->layout = layout;
    c->named = layout.width;
    size_t header;
    LK_TRY(find_header(c, &header, err));
    lk_csv *csv;
    LK_TRY(lk_columns_open(file->path, layout.separator, &csv, err));
    const lk_status status = read_rows(c, csv, header, err);
    lk_csv_close(csv);
    LK_TRY(status);
    LK_TRY(list_columns(c, &c->main, err));
    LK_TRY(list_columns(c, &c->rest, err));
    /* Only a table of numbers has titles. In any other text, those lines are like the rest. */
    bool is_table = false;
    for (size_t i = 0; i < layout.width; i++)
        is_table |= c->main.columns[i].has_numbers && !c->ragged;
    return is_table ? LK_OK : list_columns(c, &c->titles, err);
}

static lk_status select_column(lk_array_file *file, lk_error *err)
{
    (void)err;
    static const char *const axes[] = {"row"};
    const columns_file *c = file->state;
    const entry *e = &c->entries[file->selected];
    const bool in_table = e->store == &c->main.numbers || e->store == &c->main.words;
    file->stored.is_text = e->is_text;
    file->stored.layout =
        lk_array_view("", e->is_text ? LK_UINT64 : LK_FLOAT64, 1, &e->store->rows, NULL);
    file->stored.layout.axes = in_table ? axes : NULL;
    return LK_OK;
}

static lk_status read_column(lk_array_file *file, void *values, size_t count, lk_error *err)
{
    const entry *e = &((const columns_file *)file->state)->entries[file->selected];
    return lk_column_store_read(e->store, e->column, file->position, count, values, err);
}

static void free_table(table *t)
{
    for (size_t i = 0; i < t->numbers.columns; i++)
        free(t->columns[i].name);
    free(t->columns);
    lk_column_store_free(&t->numbers);
    lk_column_store_free(&t->words);
}

static void close_file(void *state)
{
    columns_file *c = state;
    free_table(&c->main);
    free_table(&c->rest);
    free_table(&c->titles);
    free(c->entries);
    free(c);
}

const lk_array_reader lk_columns_reader = {open_file, select_column, read_column, NULL, close_file};
