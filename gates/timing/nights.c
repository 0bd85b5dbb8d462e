#include "nights.h"

#include "timing_words.h"

#include <internal/cost_file.h>
#include <internal/list.h>
#include <internal/warning.h>
#include <lockstep/number.h>
#include <lockstep/result_file.h>

#include <math.h>

typedef struct {
    lk_nights *history;
    lk_result *result;
    const char *path;
    lk_table pieces; /* the nights of this file, by their date, commit and hardware */
    size_t next;     /* the benchmark that is likely to come next */
    bool warned;
} reader;

static lk_status no_memory(lk_error *err)
{
    return lk_fail(err, LK_ERR_MEMORY, "no memory for the history");
}

/* One copy of each text, so that equal ones have one address. */
static const char *intern(lk_nights *h, const char *text)
{
    const lk_table_entry *entry = lk_table_add(&h->words, text, strlen(text));
    return entry ? entry->key : "";
}

/* The timing.json of `lockstep bench` has its date in the result beside it. */
static double date_beside(const char *path, char day[11])
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    lk_path stored;
    lk_result *result;
    if (strcmp(name, "timing.json") != 0 ||
        lk_path_format(&stored, NULL, "%.*sresult.json", (int)(name - path), path) != LK_OK ||
        lk_result_read(stored.text, &result, NULL) != LK_OK)
        return NAN;
    const double time = lk_date_in(lk_result_get_context(result, "date"), day);
    lk_result_destroy(result);
    return time;
}

static void describe_night(const reader *r, const lk_benchmark_file *file, lk_night *night)
{
    *night = (lk_night){.path = r->path,
                        .hardware = intern(r->history, file->hardware),
                        .host = intern(r->history, file->host),
                        .megahertz = 100 * round(file->megahertz / 100),
                        .read_as = r->history->night_count - 1,
                        .costs = file->costs};
    if (night->costs)
        night->costs->sharers++;
    night->time = lk_date_in(file->date, night->label);
    if (isnan(night->time) && !*file->date)
        night->time = date_beside(r->path, night->label);
    if (isnan(night->time) && r->pieces.count == 1)
        night->time = lk_date_in(r->path, night->label);
    const char *name = *file->date ? file->date : r->path;
    if (isnan(night->time))
        strncat(night->label,
                name + (strlen(name) < sizeof night->label
                            ? 0
                            : strlen(name) - sizeof night->label + 1),
                sizeof night->label - 1);
    if (strcmp(file->commit, "unknown") != 0 && strcmp(file->commit, "unversioned") != 0)
        memcpy(night->commit, file->commit, sizeof night->commit);
    /* A file that cannot say may be named NIGHT@COMMIT.json. */
    const char *sign = strrchr(r->path, '@');
    if (!*night->commit && sign && !strchr(sign, '/') && strncmp(sign, "@unknown.", 9) != 0)
        (void)snprintf(night->commit, sizeof night->commit, "%.*s", (int)strcspn(sign + 1, "."),
                       sign + 1);
}

static lk_benchmark_times *times_of(reader *r, const char *name)
{
    lk_nights *h = r->history;
    if (r->next < h->benchmark_count && strcmp(h->benchmarks[r->next].name, name) == 0)
        return &h->benchmarks[r->next++];
    lk_table_entry *known = lk_table_add(&h->names, name, strlen(name));
    lk_benchmark_times *added =
        known && !known->value ? LK_APPEND(h->benchmarks, h->benchmark_count) : NULL;
    if (added) {
        added->name = known->key;
        known->value = h->benchmark_count;
    }
    r->next = known ? known->value : 0;
    return r->next ? &h->benchmarks[r->next - 1] : NULL;
}

static lk_status add_time(reader *r, size_t night, const lk_benchmark *b, lk_error *err)
{
    lk_benchmark_times *times = times_of(r, b->name);
    lk_timed *timed = times ? LK_APPEND(times->times, times->count) : NULL;
    if (!timed)
        return no_memory(err);
    *timed = (lk_timed){(uint32_t)night, (uint32_t)fmin((double)b->samples.count, 1e9),
                        b->problem || b->samples.mean == 0 ? (double)NAN : b->samples.mean,
                        (float)b->work};
    return LK_OK;
}

static lk_status take_night(void *context, const lk_benchmark_file *file, lk_error *err)
{
    reader *r = context;
    lk_nights *h = r->history;
    char key[sizeof file->date + sizeof file->commit + sizeof file->hardware + sizeof file->host];
    const int day =
        strlen(file->date) > 10 && strchr("T ", file->date[10]) ? 10 : (int)sizeof file->date;
    const int length = snprintf(key, sizeof key, "%.*s\n%s\n%s\n%s", day, file->date, file->commit,
                                file->hardware, file->host);
    lk_table_entry *known = lk_table_add(&r->pieces, key, (size_t)length);
    lk_night *added = known && !known->value ? LK_APPEND(h->nights, h->night_count) : NULL;
    if (added) {
        known->value = h->night_count;
        describe_night(r, file, added);
    }
    if (!known || !known->value)
        return no_memory(err);
    if (added && !added->costs != !h->nights->costs)
        return lk_fail(err, LK_ERR_INPUT,
                       "%s has counts, but %s has times; keep their histories in two folders",
                       added->costs ? r->path : h->nights->path,
                       added->costs ? h->nights->path : r->path);
    if (added && r->pieces.count > 1 && isnan(added->time) && strpbrk(file->date, "0123456789") &&
        strpbrk(file->date, "/-. ") && !lk_number_parse(file->date, '.', &(double){0}))
        return lk_fail(
            err, LK_ERR_INPUT,
            "%s: the date \"%s\" cannot be put in order; write the year first, as in 2027-01-31",
            r->path, file->date);
    if (!r->warned)
        lk_warn_of_shared_name(r->result, r->path, file->shared_name);
    r->warned |= file->shared_name != NULL;
    for (const lk_benchmark *b = file->benchmarks; b < file->benchmarks + file->count; b++)
        LK_TRY(add_time(r, known->value - 1, b, err));
    /* A total that was more than the sum on earlier nights has not vanished. */
    const lk_benchmark total = {.name = file->total_name, .samples = {1, file->total_seconds, 0}};
    return *total.name && lk_table_find(&h->names, total.name, strlen(total.name))
               ? add_time(r, known->value - 1, &total, err)
               : LK_OK;
}

/* Undated nights of one file may be numbered. */
static int by_date(const void *left, const void *right, void *dated)
{
    const lk_night *a = left, *b = right;
    double first = a->time, second = b->time;
    if (!*(bool *)dated && !(a->path == b->path && lk_number_parse(a->label, '.', &first) &&
                             lk_number_parse(b->label, '.', &second)))
        first = second = 0;
    if (first != second)
        return first < second ? -1 : 1;
    return (a->read_as > b->read_as) - (a->read_as < b->read_as);
}

/* In CI the host's name changes every night, and so may the clock of one CPU. Either tells machines
 * apart only if it takes a few values, each on many nights. */
static bool tells_apart(const lk_nights *h, bool by_host)
{
    lk_table pairs = {0}, kinds = {0};
    for (const lk_night *night = h->nights; night < h->nights + h->night_count; night++) {
        const uintptr_t key[] = {(uintptr_t)night->hardware,
                                 by_host ? (uintptr_t)night->host
                                         : (uintptr_t)fmin(fmax(night->megahertz, 0), 1e9)};
        (void)lk_table_add(&pairs, key, sizeof key);
        (void)lk_table_add(&kinds, key, sizeof *key);
    }
    const bool tells = pairs.count > kinds.count && pairs.count <= 3 * kinds.count &&
                       4 * pairs.count <= h->night_count;
    lk_table_clear(&pairs);
    lk_table_clear(&kinds);
    return tells;
}

static void name_machines(lk_nights *h)
{
    const bool by_host = tells_apart(h, true), by_clock = !by_host && tells_apart(h, false);
    lk_table machines = {0};
    lk_text name = {0};
    for (lk_night *night = h->nights; night < h->nights + h->night_count; night++) {
        name.length = 0;
        lk_text_printf(&name, "%s%s%s", by_host ? night->host : "",
                       by_host && *night->hardware ? ", " : "", night->hardware);
        if (by_clock)
            lk_text_printf(&name, "%s%.0f MHz", name.length ? ", " : "", night->megahertz);
        night->machine = intern(h, lk_text_string(&name));
        (void)lk_table_add(&machines, night->machine, strlen(night->machine));
    }
    h->machine_count = machines.count;
    lk_table_clear(&machines);
    lk_text_free(&name);
}

static int by_machine_and_night(const void *left, const void *right, void *nights)
{
    const lk_timed *a = left, *b = right;
    const char *one = ((lk_night *)nights)[a->night].machine,
               *other = ((lk_night *)nights)[b->night].machine;
    return one != other ? strcmp(one, other) : (a->night > b->night) - (a->night < b->night);
}

static lk_status split_by_machine(lk_nights *h, lk_benchmark_times *b, const uint32_t *order,
                                  lk_error *err)
{
    bool sorted = true;
    for (size_t i = 0; i < b->count; i++) {
        b->times[i].night = order[b->times[i].night];
        sorted = sorted &&
                 (i == 0 || by_machine_and_night(&b->times[i - 1], &b->times[i], h->nights) <= 0);
    }
    if (!sorted)
        qsort_r(b->times, b->count, sizeof *b->times, by_machine_and_night, h->nights);
    lk_night_series *series = NULL;
    for (size_t i = 0, kept = 0; i < b->count; i++) {
        const lk_timed timed = b->times[i];
        lk_timed *last = kept ? &b->times[kept - 1] : NULL;
        if (last && last->night == timed.night) { /* its rows were not together */
            last->samples += timed.samples;
            last->seconds += (timed.seconds - last->seconds) * timed.samples / last->samples;
            continue;
        }
        if (!series || series->machine != h->nights[timed.night].machine) {
            series = LK_APPEND(h->series, h->series_count);
            if (!series)
                return no_memory(err);
            *series =
                (lk_night_series){b->name, h->nights[timed.night].machine, &b->times[kept], 0};
        }
        b->times[kept++] = timed;
        series->count++;
    }
    return LK_OK;
}

static lk_status arrange(lk_nights *h, lk_error *err)
{
    h->dated = true;
    for (size_t i = 0; i < h->night_count; i++)
        h->dated &= !isnan(h->nights[i].time);
    qsort_r(h->nights, h->night_count, sizeof *h->nights, by_date, &h->dated);
    name_machines(h);
    uint32_t *order = calloc(h->night_count + 1, sizeof *order);
    if (!order)
        return no_memory(err);
    for (size_t i = 0; i < h->night_count; i++)
        order[h->nights[i].read_as] = (uint32_t)i;
    lk_status status = LK_OK;
    for (size_t i = 0; i < h->benchmark_count && status == LK_OK; i++)
        status = split_by_machine(h, &h->benchmarks[i], order, err);
    free(order);
    for (const lk_night_series *s = h->series; s && s < h->series + h->series_count; s++)
        for (size_t i = 0; i < s->count; i++) {
            size_t *later = &h->nights[s->times[i].night].later;
            *later = s->count - 1 - i > *later ? s->count - 1 - i : *later;
        }
    return status;
}

lk_status lk_nights_read(const char *const *paths, size_t count, const lk_trend_options *options,
                         lk_nights *h, lk_result *result, lk_error *err)
{
    LK_TRY(lk_night_files_find(paths, count, options->accepted, &h->files, err));
    reader r = {.history = h, .result = result};
    for (size_t i = 0; i < h->files.count; i++) {
        r.path = h->files.paths[i];
        const lk_status status =
            lk_benchmark_nights_read(r.path, options->choice, (lk_night_sink){take_night, &r}, err);
        lk_table_clear(&r.pieces);
        LK_TRY(status);
    }
    if (h->night_count == 0)
        return lk_fail(err, LK_ERR_ARGUMENT, "a history needs a file");
    LK_TRY(arrange(h, err));
    if (!h->dated)
        LK_TRY(lk_night_files_check_order(&h->files, err));
    if (!h->dated)
        lk_result_finding(result, LK_WARNING,
                          "not every night has a date, so they are taken in order from %s to %s",
                          h->nights[0].label, h->nights[h->night_count - 1].label);
    return LK_OK;
}

void lk_nights_free(lk_nights *h)
{
    for (size_t i = 0; i < h->benchmark_count; i++)
        free(h->benchmarks[i].times);
    for (size_t i = 0; i < h->night_count; i++)
        lk_cost_file_free(h->nights[i].costs);
    free(h->benchmarks);
    free(h->nights);
    free(h->series);
    lk_table_clear(&h->names);
    lk_table_clear(&h->words);
    lk_night_files_free(&h->files);
}
