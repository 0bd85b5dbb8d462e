/* Sums the costs of a run's processes, in an order that does not depend on theirs. */
#include "counts.h"

#include "control/tallies.h"
#include "loader/places.h"

#include <internal/convert.h>
#include <internal/cost_file.h>
#include <lockstep/file.h>
#include <lockstep/source_file.h>

#include <math.h>

enum { MOST_TEXT = 160 };

typedef struct {
    lk_cost_file *file;
    lk_table titles;  /* by a kernel's short name, the whole one; 0 if kernels share it */
    lk_table symbols; /* each to its kernel's name */
    lk_table sources; /* each to its place in `texts`, from 1 */
    LK_LIST(lk_source_text) texts;
    lk_table stacks; /* each to its words */
    lk_places places;
} summing;

static lk_table_entry *entry_of(summing *s, lk_table *table, const char *key)
{
    static _Thread_local lk_table_entry spare;
    lk_table_entry *entry = lk_table_add(table, key, strlen(key));
    s->file->lacks_memory |= !entry;
    spare.value = 0;
    return entry ?: &spare;
}

static const char *word_in(const lk_table_entry *entry)
{
    return entry->value ? (const char *)(uintptr_t)entry->value : "";
}

static const char *whole_name(summing *s, const char *symbol)
{
    char *plain = lk_demangle(symbol);
    const char *name = lk_cost_file_word(s->file, plain ?: symbol);
    free(plain);
    return name;
}

/* A kernel goes by its name without parameters, unless an overload of it has run too. */
static lk_status take_name(void *state, const lk_tally_record *record, lk_error *err)
{
    (void)err;
    summing *s = state;
    if (record->kind != LK_TALLY_KERNEL)
        return LK_OK;
    const char *whole = whole_name(s, record->fields[2]);
    lk_table_entry *title = entry_of(s, &s->titles, record->fields[3]);
    title->value = (uintptr_t)(!title->value || word_in(title) == whole ? whole : "");
    return LK_OK;
}

static lk_cost_line line_at(summing *s, const char *path, const char *number)
{
    lk_cost_line line = {lk_cost_file_word(s->file, path), "", "",
                         .line = (uint32_t)strtoul(number, NULL, 10)};
    lk_table_entry *source = entry_of(s, &s->sources, path);
    if (!source->value && LK_RESERVE(s->texts.items, s->texts.capacity, s->texts.count + 1)) {
        s->texts.items[s->texts.count++] = lk_source_text_read(path);
        source->value = s->texts.count;
    }
    const char *text =
        source->value ? lk_source_text_line(&s->texts.items[source->value - 1], line.line) : "";
    char cut[MOST_TEXT];
    (void)snprintf(cut, sizeof cut, "%s", text + strspn(text, " \t"));
    line.text = lk_cost_file_word(s->file, cut);
    return line;
}

static void add_line(summing *s, lk_cost_owner *owner, lk_cost_line line,
                     const lk_tally_record *record)
{
    lk_cost_line *added = owner ? LK_APPEND(owner->lines, owner->line_count) : NULL;
    s->file->lacks_memory |= !added;
    for (size_t cost = 0; added && cost < record->count && cost < LK_COSTS; cost++) {
        line.counts[cost] = record->counts[cost];
        owner->total.counts[cost] += record->counts[cost];
    }
    if (added)
        *added = line;
}

static void take_kernel(summing *s, const lk_tally_record *record)
{
    const char *const *fields = record->fields;
    const char *name = *word_in(entry_of(s, &s->titles, fields[3]))
                           ? lk_cost_file_word(s->file, fields[3])
                           : whole_name(s, fields[2]);
    entry_of(s, &s->symbols, fields[2])->value = (uintptr_t)name;
    lk_cost_owner *kernel = lk_cost_file_kernel(s->file, name);
    if (!kernel || record->count < LK_KERNEL_TALLIES)
        return;
    const uint64_t *counts = record->counts;
    const lk_cost_line place = line_at(s, fields[0], fields[1]);
    if (!kernel->total.counts[LK_COST_LAUNCHES]) {
        kernel->total = place;
        kernel->occupancy = 0;
    }
    kernel->total.counts[LK_COST_LAUNCHES] += counts[LK_KERNEL_LAUNCHES];
    kernel->threads += (double)counts[LK_KERNEL_THREADS];
    kernel->occupancy += (double)counts[LK_KERNEL_OCCUPANCY];
    if (counts[LK_KERNEL_REGISTERS])
        kernel->registers = fmax(kernel->registers, (double)counts[LK_KERNEL_REGISTERS] - 1);
    if (counts[LK_KERNEL_SPILLS])
        kernel->spill_bytes = fmax(kernel->spill_bytes, (double)counts[LK_KERNEL_SPILLS] - 1);
}

static const char *explained(summing *s, const char *stack)
{
    lk_table_entry *known = entry_of(s, &s->stacks, stack);
    if (known->value)
        return word_in(known);
    lk_text lines = {0}, joined = {0};
    lk_places_explain(&s->places, &lines, stack);
    for (char *rest = lines.data, *frame; (frame = strsep(&rest, "\n"));)
        lk_text_printf(&joined, "%s%s", joined.length ? ", " : "", frame + strspn(frame, " "));
    known->value = (uintptr_t)lk_cost_file_word(s->file, lk_text_string(&joined));
    lk_text_free(&lines);
    lk_text_free(&joined);
    return word_in(known);
}

/* Its line is that of its first frame, if that ends in "at FILE:LINE". */
static void take_call(summing *s, const lk_tally_record *record)
{
    const char *stack = explained(s, record->fields[0]), *at = strstr(stack, " at ");
    lk_path first = {""};
    if (at)
        (void)lk_path_format(&first, NULL, "%.*s",
                             (int)((strstr(at, ", in ") ?: strchr(at, 0)) - at) - 4, at + 4);
    char *colon = strrchr(first.text, ':');
    if (colon)
        *colon = '\0';
    lk_cost_line line = colon ? line_at(s, first.text, colon + 1) : line_at(s, "", "");
    line.stack = stack;
    add_line(s, &s->file->program, line, record);
}

static lk_status take(void *state, const lk_tally_record *record, lk_error *err)
{
    (void)err;
    summing *s = state;
    const char *const *fields = record->fields;
    if (record->kind == LK_TALLY_KERNEL)
        take_kernel(s, record);
    else if (record->kind == LK_TALLY_CALL)
        take_call(s, record);
    else if (record->kind == LK_TALLY_KERNEL_LINE)
        add_line(s, lk_cost_file_find(s->file, word_in(entry_of(s, &s->symbols, fields[2]))),
                 line_at(s, fields[0], fields[1]), record);
    return LK_OK;
}

static int by_place(const void *left, const void *right)
{
    const lk_cost_line *a = left, *b = right;
    return strcmp(a->file, b->file) ?: (a->line > b->line) - (a->line < b->line) ?: strcmp(a->stack, b->stack);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const lk_cost_owner *)a)->name, ((const lk_cost_owner *)b)->name);
}

static void finish(lk_cost_owner *owner)
{
    if (owner->line_count)
        qsort(owner->lines, owner->line_count, sizeof *owner->lines, by_place);
    size_t kept = 0;
    for (size_t i = 0; i < owner->line_count; i++) {
        const bool repeats = kept && by_place(&owner->lines[kept - 1], &owner->lines[i]) == 0;
        for (size_t cost = 0; repeats && cost < LK_COSTS; cost++)
            owner->lines[kept - 1].counts[cost] += owner->lines[i].counts[cost];
        if (!repeats)
            owner->lines[kept++] = owner->lines[i];
    }
    owner->line_count = kept;
    owner->occupancy =
        isnan(owner->registers) ? (double)NAN : round(owner->occupancy / owner->threads) / 1000;
}

static void describe(const lk_cost_file *file, const char *path, lk_result *result)
{
    size_t unknown = 0;
    for (size_t i = 0; i < file->kernel_count; i++)
        unknown += isnan(file->kernels[i].spill_bytes) != 0;
    lk_result_check(result, "cost", file->complete ? LK_PASS : LK_SKIP,
                    "%s has the counts of %zu kernel%s%s", path, file->kernel_count,
                    file->kernel_count == 1 ? "" : "s",
                    file->complete ? "" : ", marked as those of a run that did not finish");
    if (unknown)
        lk_result_check(result, "spills", LK_SKIP,
                        "not known for %zu of the kernels: ptxas is not on PATH or under "
                        "CUDA_HOME, or did not compile them",
                        unknown);
}

static lk_status store(summing *s, const char *report_folder, const char *path, lk_error *err)
{
    lk_cost_file *file = s->file;
    LK_TRY(lk_tallies_read(report_folder, take_name, s, err));
    LK_TRY(lk_tallies_read(report_folder, take, s, err));
    finish(&file->program);
    for (size_t i = 0; i < file->kernel_count; i++)
        finish(&file->kernels[i]);
    if (file->kernel_count)
        qsort(file->kernels, file->kernel_count, sizeof *file->kernels, by_name);
    return lk_cost_file_write(file, path, err);
}

lk_status lk_cost_store(const char *report_folder, const char *path, bool complete,
                        lk_result *result, lk_error *err)
{
    summing s = {.file = lk_cost_file_create()};
    if (!s.file)
        return lk_fail(err, LK_ERR_MEMORY, "no memory for the costs");
    s.file->complete = complete;
    const lk_status status = store(&s, report_folder, path, err);
    if (status == LK_OK)
        describe(s.file, path, result);
    for (size_t i = 0; i < s.texts.count; i++)
        lk_source_text_free(&s.texts.items[i]);
    LK_LIST_FREE(s.texts);
    lk_table *const tables[] = {&s.titles, &s.symbols, &s.sources, &s.stacks};
    for (size_t i = 0; i < LK_COUNT(tables); i++)
        lk_table_clear(tables[i]);
    lk_places_close(&s.places);
    lk_cost_file_free(s.file);
    return status;
}
