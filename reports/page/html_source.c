/* The listings of all jobs, joined: source lines with their coverage and their surviving mutants.
 */
#include "html.h"

#include <inttypes.h>

enum { NEIGHBOURS = 2, MOST_OPEN_FILES = 8 };

typedef struct {
    const char *path;
    json_int_t number;
    const char *text;
    json_int_t runs; /* -1 if it has no code, or that is not known */
    json_int_t branches, taken;
    const json_t *survivor; /* a line with one follows the line itself */
    size_t order;
} listed;

typedef struct {
    listed *items;
    size_t count;
    bool failed;
} listing;

static json_int_t integer_of(const json_t *value, json_int_t fallback)
{
    const double number = json_number_value(value);
    return json_is_number(value) && number >= 0 && number < 0x1p63 ? (json_int_t)number : fallback;
}

static void add(listing *all, listed line)
{
    listed *added = LK_APPEND(all->items, all->count);
    line.order = all->count;
    if (added)
        *added = line;
    all->failed |= !added;
}

static void gather_lines(listing *all, const json_t *exhibit)
{
    size_t index;
    const json_t *row;
    json_array_foreach (json_object_get(exhibit, "lines"), index, row)
        add(all,
            (listed){lk_json_text(exhibit, "title"), integer_of(json_array_get(row, 0), 0),
                     json_string_value(json_array_get(row, 1)) ?: "",
                     integer_of(json_array_get(row, 2), -1), integer_of(json_array_get(row, 3), 0),
                     .taken = integer_of(json_array_get(row, 4), 0)});
}

static void gather_survivors(listing *all, const json_t *check)
{
    size_t index;
    const json_t *mutant;
    json_array_foreach (json_object_get(check, "mutants"), index, mutant) {
        const listed line = {lk_json_text(mutant, "file"),
                             integer_of(json_object_get(mutant, "line"), 0), "", .runs = -1};
        if (!*line.path || strcmp(lk_json_text(mutant, "outcome"), "survived") != 0)
            continue;
        add(all, line);
        add(all, (listed){line.path, line.number, "", -1, .survivor = mutant});
    }
}

static int by_place(const void *left, const void *right)
{
    const listed *a = left, *b = right;
    return strcmp(a->path, b->path)
               ?: (a->number > b->number) - (a->number < b->number)
                      ?: !b->survivor - !a->survivor ?: (a->order > b->order) - (a->order < b->order);
}

/* Each job lists a file of coverage as it was when the job ended, so the most is the latest. */
static void join(listing *all)
{
    qsort(all->items, all->count, sizeof *all->items, by_place);
    listed *kept = all->items;
    for (const listed *line = kept + 1; line < all->items + all->count; line++) {
        if (line->survivor || line->number != kept->number || strcmp(line->path, kept->path) != 0) {
            *++kept = *line;
            continue;
        }
        kept->text = *kept->text ? kept->text : line->text;
        kept->runs = line->runs > kept->runs ? line->runs : kept->runs;
        kept->branches = line->branches > kept->branches ? line->branches : kept->branches;
        kept->taken = line->taken > kept->taken ? line->taken : kept->taken;
    }
    all->count = (size_t)(kept - all->items) + 1;
}

static bool wants_a_look(const listed *line)
{
    return line->survivor || line->runs == 0 || line->taken < line->branches;
}

static bool is_near_trouble(const listed *line, const listed *first, const listed *end)
{
    for (const listed *near = line; near < end && near->number <= line->number + NEIGHBOURS; near++)
        if (wants_a_look(near))
            return true;
    for (const listed *near = line; near > first && near[-1].number + NEIGHBOURS >= line->number;
         near--)
        if (wants_a_look(near - 1))
            return true;
    return false;
}

static void put_line(lk_text *page, const listed *line)
{
    if (line->survivor) {
        lk_html(page,
                "<tr class=\"survivor\"><td "
                "colspan=\"3\">survived</td><td>%s<code>%s</code></td></tr>\n",
                lk_json_text(line->survivor, "change"), lk_json_text(line->survivor, "repeat"));
        return;
    }
    const char *look = line->runs < 0                 ? "bare"
                       : !line->runs                  ? "fail"
                       : line->taken < line->branches ? "error"
                                                      : "pass";
    lk_text_printf(page, "<tr class=\"%s\"><td>%lld</td><td>", look, (long long)line->number);
    if (line->runs >= 0)
        lk_html_number(page, (double)line->runs);
    lk_html(page, "</td><td>");
    if (line->branches)
        lk_text_printf(page, "%lld/%lld", (long long)line->taken, (long long)line->branches);
    lk_html(page, "</td><td>%s</td></tr>\n", line->text);
}

/* Returns whether anything in the file wants a look. */
static bool put_summary(lk_text *page, const listed *first, const listed *end, bool may_open)
{
    double lines = 0, run = 0, branches = 0, taken = 0, survivors = 0;
    for (const listed *line = first; line < end; line++) {
        lines += line->runs >= 0;
        run += line->runs > 0;
        branches += (double)line->branches;
        taken += (double)line->taken;
        survivors += line->survivor != NULL;
    }
    const bool troubled = run < lines || taken < branches || survivors > 0;
    lk_html(page, "<details class=\"checks source\"%s><summary><b>%s</b><small>",
            troubled && may_open ? " open" : "", first->path);
    if (lines > 0)
        lk_text_printf(page,
                       "<span class=\"share\"><i style=\"width:%.1f%%\"></i></span> %.0f of %.0f "
                       "lines, %.0f of %.0f branches%s",
                       100 * run / lines, run, lines, taken, branches, survivors > 0 ? ", " : "");
    if (survivors > 0)
        lk_text_printf(page, "%.0f survivor%s", survivors, survivors == 1 ? "" : "s");
    lk_html(page, "</small></summary>");
    return troubled;
}

/* A file with trouble shows just that. */
static bool put_file(lk_text *page, const listed *first, const listed *end, bool may_open)
{
    const bool troubled = put_summary(page, first, end, may_open);
    lk_html(page, "<div "
                  "class=\"scroll\"><table><thead><tr><th>Line</th><th>Threads</th><th>Branches</"
                  "th><th></th></tr></thead>\n");
    const listed *last = NULL;
    for (const listed *line = first; line < end; line++) {
        if (troubled && !is_near_trouble(line, first, end))
            continue;
        if (last && line->number > last->number + 1)
            lk_html(page, "<tr class=\"gap\"><td colspan=\"4\"></td></tr>");
        put_line(page, line);
        last = line;
    }
    lk_html(page, "</table></div></details>\n");
    return troubled;
}

void lk_html_sources(lk_text *page, const lk_jobs *jobs)
{
    listing all = {0};
    LK_EACH_JOB (job, jobs) {
        size_t index;
        const json_t *item;
        json_array_foreach (json_object_get(job->result->root, "exhibits"), index, item)
            if (strcmp(lk_json_text(item, "kind"), "source") == 0)
                gather_lines(&all, item);
        json_array_foreach (json_object_get(job->result->root, "checks"), index, item)
            gather_survivors(&all, item);
    }
    if (all.count)
        join(&all);
    for (size_t first = 0, end = 0, open = 0; first < all.count; first = end) {
        while (end < all.count && strcmp(all.items[end].path, all.items[first].path) == 0)
            end++;
        open += put_file(page, all.items + first, all.items + end, open < MOST_OPEN_FILES);
    }
    page->failed |= all.failed;
    free(all.items);
}
