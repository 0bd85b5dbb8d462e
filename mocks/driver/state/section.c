#include "driver/state/section.h"

#include "driver/state/buffer.h"
#include "driver/state/record.h"
#include "driver/state/report.h"

/* How far the run had come. */
typedef struct {
    size_t ops;
    unsigned numbers[LK_OBJECT_KINDS];
    uint64_t calls, fallible[LK_CALL_CLASSES], launches, allocations, frees;
} mark;

struct lk_section {
    bool open, records, lists_points, strict;
    mark first, last;
    lk_failure_plan plan;
    const char *retry; /* the place of a failed allocation that its package will try again */
    lk_table calls;    /* how many of each name */
    lk_ledger ledger;
    lk_counters counters;
};

static LK_LIST(lk_section *) open_sections;
static size_t records_held; /* by sections that have not been released */
static unsigned pauses;
static bool launcher_is_strict;

static mark now(void)
{
    const lk_counters *counts = lk_driver.counts;
    mark here = {.ops = lk_driver.record.kept.count,
                 .calls = counts->calls,
                 .launches = counts->launches,
                 .allocations = counts->allocations,
                 .frees = counts->frees};
    memcpy(here.numbers, lk_driver.objects.last_numbers, sizeof here.numbers);
    memcpy(here.fallible, counts->fallible, sizeof here.fallible);
    return here;
}

static mark end_of(const lk_section *section)
{
    return section->open ? now() : section->last;
}

static void apply_settings(void)
{
    bool records = false;
    lk_driver.settings.strict = launcher_is_strict;
    for (size_t i = 0; i < open_sections.count; i++) {
        records |= open_sections.items[i]->records;
        lk_driver.settings.strict |= open_sections.items[i]->strict;
    }
    lk_record_keep(records && !pauses);
}

lk_status lk_section_open(const lk_mock_options *options, lk_section **out, lk_error *err)
{
    lk_failure_plan plan;
    LK_TRY(lk_failure_plan_parse(options->fail, &plan, err));
    lk_report_start();
    lk_section *section = *out = lk_zeroed(sizeof *section);
    *section = (lk_section){.open = true,
                            .records = options->record,
                            .lists_points = options->points,
                            .strict = options->strict,
                            .first = now(),
                            .plan = plan};
    if (open_sections.count == 0)
        launcher_is_strict = lk_driver.settings.strict;
    LK_PUSH(open_sections, section);
    records_held += section->records;
    lk_report_listen(&section->ledger, true);
    apply_settings();
    return LK_OK;
}

/* The living objects of a kind that were made in the section, the latest first. */
static lk_object *next_made(const lk_section *section, const mark *last, lk_object_kind kind,
                            lk_object *object)
{
    struct lk_object_list *all = &lk_driver.objects.lists[kind];
    if (TAILQ_EMPTY(all))
        return NULL;
    object = object ? TAILQ_PREV(object, lk_object_list, link) : TAILQ_LAST(all, lk_object_list);
    while (object && !(object->call && object->number > section->first.numbers[kind] &&
                       object->number <= last->numbers[kind]))
        object = TAILQ_PREV(object, lk_object_list, link);
    return object;
}

/* Buffers come before streams, since an assertion shows only the first leak. */
#define EACH_MADE(object, section, last)                                                           \
    for (lk_object_kind kind = LK_OBJECT_KINDS; kind-- > 0;)                                       \
        for (lk_object * (object) = NULL; ((object) = next_made(section, last, kind, object));)

void lk_section_close(lk_section *section)
{
    if (!section->open)
        return;
    section->last = now();
    section->open = false;
    size_t at = 0;
    while (open_sections.items[at] != section)
        at++;
    open_sections.items[at] = open_sections.items[--open_sections.count];
    lk_report_listen(&section->ledger, false);
    apply_settings();
    if (section->strict && !lk_driver.settings.strict)
        EACH_MADE(object, section, &section->last)
    lk_object_owe(object, object->owed && !lk_object_may_be_kept(object));
}

void lk_sections_close(void)
{
    while (open_sections.count)
        lk_section_close(open_sections.items[0]);
}

void lk_section_release(lk_section *section)
{
    if (!section)
        return;
    lk_section_close(section);
    if (section->records && --records_held == 0)
        lk_record_forget();
    lk_table_clear(&section->calls);
    lk_ledger_clear(&section->ledger);
    free(section);
}

lk_status lk_section_inject(lk_section *section, const char *calls, lk_error *err)
{
    return lk_failure_plan_parse(calls, &section->plan, err);
}

lk_mock_record lk_section_view(lk_section *section)
{
    const mark *first = &section->first, last = end_of(section);
    lk_counters *counters = &section->counters;
    counters->calls = last.calls - first->calls;
    for (size_t i = 0; i < LK_CALL_CLASSES; i++)
        counters->fallible[i] = last.fallible[i] - first->fallible[i];
    counters->launches = last.launches - first->launches;
    counters->allocations = last.allocations - first->allocations;
    counters->frees = last.frees - first->frees;
    counters->live_bytes = lk_driver.counts->live_bytes;
    counters->peak_bytes = lk_driver.counts->peak_bytes;
    lk_mock_record view = lk_ledger_view(&section->ledger, counters);
    /* A child of fork has lost the operations. */
    if (section->records && first->ops < last.ops && last.ops <= lk_driver.record.kept.count) {
        view.ops = lk_driver.record.kept.items + first->ops;
        view.op_count = last.ops - first->ops;
    }
    return view;
}

void lk_section_forget_ops(lk_section *section)
{
    if (section->open && section->records && records_held == 1)
        lk_record_forget();
    section->first.ops = end_of(section).ops;
}

/* A package keeps events, pinned memory and code for its own use. The rest of what it has made is
 * alive only because the program holds it. */
static bool is_held_by_program(const lk_object *object)
{
    return object->kind == LK_BUFFER ? lk_buffer_is_on_device((const lk_buffer *)object)
                                     : object->kind == LK_STREAM || object->kind == LK_GRAPH_EXEC;
}

size_t lk_section_check_leaks(lk_section *section)
{
    const mark last = end_of(section);
    size_t leaked = 0;
    lk_report_divert(&section->ledger);
    EACH_MADE(object, section, &last)
    {
        if (object->stack.collected && !is_held_by_program(object))
            continue;
        lk_object_owe(object, object->owed || object->stack.collected);
        object->stack.collected = false; /* so that it is reported once */
        leaked += lk_object_check_leak(object);
    }
    lk_report_divert(NULL);
    return leaked;
}

void lk_sections_pause(bool paused)
{
    pauses = paused ? pauses + 1 : pauses - 1;
    if (open_sections.count)
        apply_settings();
}

/* PyCUDA and Numba, which use the Driver API, try once more before they tell the program. */
static const char *place_that_retries(void)
{
    if (lk_call.type != LK_CALL_ALLOC || strncmp(lk_call.name, "cuMem", 5) != 0)
        return NULL;
    const lk_call_stack here = lk_call_stack_here();
    return here.collected ? here.interpreted : NULL;
}

static bool fails(lk_section *section, const char *kernel)
{
    const char *retry = section->retry;
    if (lk_call.type != LK_CALL_RELEASE)
        section->retry = NULL;
    if (retry && retry == place_that_retries())
        return true;
    char point[LK_CALL_NAME_BYTES + 32];
    lk_table_entry *made = lk_table_at(&section->calls, lk_call.name);
    made->value += !kernel;
    (void)snprintf(point, sizeof point, "%s:%" PRIu64, lk_call.name, made->value);
    if (section->lists_points && !kernel)
        lk_ledger_add(&section->ledger, point,
                      (lk_entry){LK_ENTRY_POINT, lk_call.type, made->value, 1, lk_call.name, "1"});
    if (!lk_failure_plan_fails(&section->plan, 1, lk_call.name, lk_call.type, kernel))
        return false;
    section->retry = place_that_retries();
    if (section->counters.injected++ == 0)
        memcpy(section->counters.first_injected, point, sizeof point);
    return true;
}

bool lk_sections_fail(const char *kernel)
{
    bool wanted = false;
    for (size_t i = 0; i < open_sections.count && !pauses; i++)
        wanted |= fails(open_sections.items[i], kernel);
    return wanted;
}
