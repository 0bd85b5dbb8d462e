/* The Kokkos kernel timer's text tables, which may be mixed with a program's own output:
 *
 *     from April 2018   "Kernels:", then "- name" and " (Type) five numbers" on two lines
 *     early 2018        "Kernels:", then "name (Type) five numbers"
 *     before            "name five numbers", with no sections, and regions mixed in unmarked
 *
 * Each ends in a summary, which its rows must add up to. */
#include "readers.h"

#include "line_reader.h"

#include <internal/convert.h>
#include <lockstep/number.h>

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NUMBERS_IN_ROW = 5 };

/* Half of the last printed digit, in the coarser of the two formats. */
static const double rounding = 0.5001e-5;

typedef enum { OUTSIDE, IN_REGIONS, IN_KERNELS, IN_SUMMARY } section;

typedef struct {
    lk_profile_source *source;
    size_t line, table_line;
    section section;
    bool typed;             /* this table has sections */
    lk_kernel_table rows;   /* of this table */
    size_t row_count;       /* before equal names are merged */
    lk_text name;           /* from the last "- name" line, while `named` */
    bool named, odd_number; /* the latter once a warning has been given */
    double summary_seconds;
} reader;

static char *trim(char *text)
{
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text;
}

/* These tables never group thousands, so a comma inside a number is its decimal mark. */
static bool parse_number(const char *text, double *value)
{
    return lk_number_parse(text, strchr(text, ',') ? ',' : '.', value);
}

/* Cuts five numbers off the end of `text`, and gives the first two: seconds and calls. */
static bool cut_numbers(char *text, char separator, double *seconds, uint64_t *calls, bool *odd)
{
    double numbers[NUMBERS_IN_ROW];
    for (int i = NUMBERS_IN_ROW - 1; i >= 0; i--) {
        text = trim(text);
        char *cut = strrchr(text, separator);
        const char *number = cut ? cut + 1 : text;
        if (!parse_number(number, &numbers[i]))
            return false;
        *odd |= number[strspn(number, "0123456789. ")] != '\0';
        *(cut ? cut : text) = '\0';
    }
    if (!(numbers[1] >= 0 && numbers[1] <= 0x1p53 && numbers[1] == floor(numbers[1])))
        return false;
    *seconds = numbers[0];
    *calls = (uint64_t)numbers[1];
    return true;
}

/* The last "(Type)" in a line, or NULL. */
static char *find_type(char *line, bool *region)
{
    static const char *const types[] = {"(REGION)", "(Region)", "(ParFor)", "(ParRed)",
                                        "(ParScan)"};
    char *last = strrchr(line, '(');
    for (size_t i = 0; last && i < LK_COUNT(types); i++)
        if (lk_starts_with(last, types[i])) {
            *region = i < 2;
            return last;
        }
    return NULL;
}

static lk_status read_typed_row(reader *r, char *line, char *type, bool region, lk_error *err)
{
    char *numbers = strchr(type, ')') + 1;
    numbers += strspn(numbers, " ");
    /* A --delimiter shows itself before the first number. */
    char separator = ' ';
    if (*numbers && !isalnum((unsigned char)*numbers) && *numbers != '-')
        separator = *numbers++;
    double seconds;
    uint64_t calls;
    bool odd = false;
    if (!cut_numbers(numbers, separator, &seconds, &calls, &odd) || *trim(numbers))
        return lk_fail(err, LK_ERR_INPUT,
                       "expected seconds, calls and three more numbers after the kernel's type");
    if (type == line && !r->named)
        return lk_fail(err, LK_ERR_INPUT, "no \"- name\" line comes before these numbers");
    if (odd && !r->odd_number)
        lk_text_printf(&r->source->table->warnings,
                       "%s, line %zu: Kokkos does not usually write exponents, nan or decimal "
                       "commas; read as %g s in %" PRIu64 " calls\n",
                       r->source->path, r->line, seconds, calls);
    r->odd_number |= odd;
    r->named = false;
    if (region || r->section == IN_REGIONS)
        return LK_OK;

    const char *name = lk_text_string(&r->name);
    if (type != line) {
        type[type[-1] == separator ? -1 : 0] = '\0';
        name = trim(line);
    }
    r->row_count++;
    return lk_kernel_table_add(&r->rows, name, seconds, calls, err);
}

/* Any line outside a section may be a row of the oldest form; the summary will tell. */
static void try_untyped_row(reader *r, char *line)
{
    double seconds;
    uint64_t calls;
    bool odd = false, region = false;
    if (find_type(line, &region))
        return;
    char separator = ' ';
    for (const char *at = line + strlen(line); at-- > line;)
        if (!isdigit((unsigned char)*at) && *at != '.') {
            separator = *at;
            break;
        }
    if (strchr(" ,;\t|", separator) && cut_numbers(line, separator, &seconds, &calls, &odd) &&
        *trim(line))
        r->row_count += lk_kernel_table_add(&r->rows, trim(line), seconds, calls, NULL) == LK_OK;
}

static void forget_rows(reader *r)
{
    lk_kernel_table_free(&r->rows);
    r->row_count = 0;
}

/* `regions` has a flag for each row, to leave out of the total. */
static lk_status check_and_keep(reader *r, uint64_t calls, bool *regions, lk_error *err)
{
    const lk_kernel_row total = lk_kernel_table_total(&r->rows);
    const double excess = total.seconds - r->summary_seconds;
    const double slack = rounding * (double)(r->row_count + 1);
    const bool adds_up = total.calls == calls && fabs(excess) <= slack;
    const bool has_regions = !r->typed && total.calls > calls;
    if (!adds_up && !(has_regions && lk_find_rows_summing_to(&r->rows, total.calls - calls, excess,
                                                             slack, regions)))
        return lk_fail(err, LK_ERR_INPUT,
                       "the rows add up to %" PRIu64 " calls in %.5f s, but the summary has "
                       "%" PRIu64 " calls in %.5f s; %s",
                       total.calls, total.seconds, calls, r->summary_seconds,
                       has_regions ? "this form does not mark regions, so give the .dat file"
                                   : "rows are missing or damaged");
    for (size_t i = 0; i < r->rows.count; i++) {
        const lk_kernel_row *row = &r->rows.rows[i];
        if (regions[i])
            lk_text_printf(&r->source->table->warnings,
                           "%s: \"%s\" is left out as a region, since the summary leaves it out\n",
                           r->source->path, row->name);
        else
            LK_TRY(lk_kernel_table_add(r->source->table, row->name, row->seconds, row->calls, err));
    }
    return LK_OK;
}

static lk_status finish_table(reader *r, uint64_t calls, lk_error *err)
{
    bool *regions = calloc(r->rows.count + 1, sizeof *regions);
    if (!regions)
        return lk_fail(err, LK_ERR_MEMORY, "no memory for a kernel table");
    const lk_status status = check_and_keep(r, calls, regions, err);
    free(regions);
    forget_rows(r);
    r->section = OUTSIDE;
    r->typed = false;
    r->source->table->profiler = LK_PROFILER_KOKKOS;
    r->source->tables++;
    return status;
}

/* The number in "Label:   0.07753 seconds". */
static lk_status summary_value(char *line, double *value, lk_error *err)
{
    char *number = trim(strchr(line, ':') + 1);
    number[strcspn(number, " \t")] = '\0';
    if (!parse_number(number, value) || !(*value >= 0 && *value <= 0x1p53))
        return lk_fail(err, LK_ERR_INPUT, "expected a total, found \"%.40s\"", number);
    return LK_OK;
}

static lk_status read_summary_line(reader *r, char *line, lk_error *err)
{
    if (lk_starts_with(line, "Total Time in Kokkos kernels:")) {
        r->table_line = r->typed ? r->table_line : r->line;
        r->section = IN_SUMMARY;
        return summary_value(line, &r->summary_seconds, err);
    }
    if (r->section != IN_SUMMARY)
        return lk_fail(err, LK_ERR_INPUT, "the summary has no \"Total Time in Kokkos kernels\"");
    double calls = 0;
    LK_TRY(summary_value(line, &calls, err));
    return finish_table(r, (uint64_t)calls, err);
}

static lk_status start_section(reader *r, section next, lk_error *err)
{
    /* A title with no row under it may have been the program's own output. */
    if (r->section == IN_SUMMARY || (r->typed && r->row_count > 0))
        return lk_fail(err, LK_ERR_INPUT,
                       "a table begins before the one at line %zu has its summary; it is cut off, "
                       "or the output of several ranks is interleaved",
                       r->table_line);
    forget_rows(r);
    r->section = next;
    r->table_line = r->line;
    r->typed = true;
    r->named = false;
    return LK_OK;
}

static lk_status read_line(reader *r, char *line, lk_error *err)
{
    if (strcmp(line, "Regions:") == 0 || strcmp(line, "Kernels:") == 0)
        return start_section(r, *line == 'R' ? IN_REGIONS : IN_KERNELS, err);
    if (lk_starts_with(line, "Total Time in Kokkos kernels:") ||
        lk_starts_with(line, "Total Calls to Kokkos Kernels:"))
        return read_summary_line(r, line, err);
    if (r->section == OUTSIDE)
        try_untyped_row(r, line);
    if (r->section == OUTSIDE || r->section == IN_SUMMARY)
        return LK_OK;

    bool region = false;
    char *type = find_type(line, &region);
    if (*line == '-' && (line[1] == ' ' || line[1] == '\0')) {
        r->name.length = 0;
        lk_text_printf(&r->name, "%s", trim(line + 1));
        r->named = true;
    } else if (type) {
        return read_typed_row(r, line, type, region, err);
    }
    return LK_OK;
}

static lk_status read_lines(reader *r, lk_text *copy, lk_error *err)
{
    const char *path = r->source->path;
    lk_line_reader lines = lk_line_reader_of_text(path, r->source->text);
    for (lk_line line; lk_line_reader_next(&lines, &line, NULL) == LK_OK && line.text;) {
        r->line = lines.number;
        copy->length = 0;
        lk_text_append(copy, line.text, line.length);
        if (copy->failed || r->name.failed)
            return lk_fail(err, LK_ERR_MEMORY, "no memory to read %s", path);
        const lk_status status = line.length ? read_line(r, trim(copy->data), err) : LK_OK;
        if (status != LK_OK) {
            lk_error_prefix(err, "%s, line %zu", path, r->line);
            return status;
        }
    }
    const bool titled_again = r->typed && r->source->tables > 0;
    if (r->section == IN_SUMMARY || (r->typed && r->row_count > 0) || titled_again)
        return lk_fail(err, LK_ERR_INPUT,
                       "%s is truncated: the kernel table at line %zu has no complete summary",
                       path, r->table_line);
    return LK_OK;
}

lk_status lk_read_kokkos_text(lk_profile_source *source, lk_error *err)
{
    reader r = {.source = source};
    lk_text copy = {0};
    const lk_status status = read_lines(&r, &copy, err);
    lk_text_free(&copy);
    lk_text_free(&r.name);
    forget_rows(&r);
    return status;
}
