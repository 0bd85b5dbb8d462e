#include "ptx/fast/log.h"

#include "ptx/fast/alike.h"
#include "ptx/fast/clean_logs.h"
#include "ptx/fast/owners.h"

enum { LOG_BYTES = 256 << 10 };

/* Events that are no accesses. The first is followed by a set's lanes, and the second has its warps
 * and lanes for an offset and a size. A listed access is followed by its list. */
enum { EVENT_THREADS = 8, EVENT_WARPS, EVENT_LOOP };

typedef struct lk_log {
    size_t used;
    uint64_t hash, active_id;
    uint64_t stretch; /* counts up whenever an access that is repeated could mean something new */
    bool spilled;     /* its start has been judged already */
    bool has_buffers;
    uint16_t alike_stores[2]; /* to shared memory since the barrier, and to buffers in the group */
    _Alignas(8) unsigned char bytes[LOG_BYTES];
} event_log;

static void play(lk_runner *runner, const event_log *log, bool to_owners)
{
    lk_threads threads = lk_no_threads;
    for (const unsigned char *at = log->bytes; at < log->bytes + log->used;) {
        lk_event copy = *(const lk_event *)at, *event = &copy;
        copy.area = copy.slot ? runner->variable_in[copy.slot] : copy.area;
        at += sizeof *event;
        const uint32_t *list = event->listed ? (const uint32_t *)at : NULL;
        at += list ? (size_t)__builtin_popcount(threads.occupied) * NARROW_BYTES : 0;
        if (event->kind == EVENT_THREADS) {
            memcpy(threads.lanes, at, sizeof threads.lanes);
            threads.occupied = event->size;
            at += sizeof threads.lanes;
        } else if (to_owners) {
            if (event->area)
                lk_owners_access(runner, event, &threads, list);
        } else if (event->kind == EVENT_LOOP) {
            lk_cells_make_room(runner);
        } else if (event->kind == EVENT_WARPS) {
            lk_cells_synchronise(runner, (uint32_t)event->offset, event->size);
        } else {
            lk_cells_access(runner, event, &threads, list,
                            log->spilled || event->area->region || event->kind == AHEAD_WRITE ||
                                event->area->kinds != event->kind);
        }
    }
}

/* Returns how many effects there are. */
static size_t judge(lk_runner *runner, const event_log *log, bool is_whole,
                    const lk_shared_effect **effects)
{
    size_t count = 0;
    if (is_whole) {
        const lk_shared_effect *none = NULL;
        play(runner, log, true);
        if (lk_owners_barrier(runner, effects, &count))
            return count + lk_cells_barrier(runner, &none);
    }
    play(runner, log, false);
    return lk_cells_barrier(runner, effects);
}

static void empty(event_log *log)
{
    log->used = 0;
    log->hash = log->active_id = 0;
    log->stretch++;
}

/* With room for the largest event. NULL, having given up, without memory. */
static event_log *open_log(lk_runner *runner)
{
    event_log *log = runner->log =
        lk_runner_part(runner, runner->log, sizeof *log, offsetof(event_log, bytes));
    if (log && log->used + 2 * sizeof(lk_event) + sizeof(lk_threads) +
                       LK_BLOCK_THREADS * sizeof(uint32_t) >
                   LOG_BYTES) {
        log->spilled = true;
        play(runner, log, false);
        empty(log);
    }
    return log;
}

SPECIALISED lk_event *append(event_log *log, size_t more, uint64_t telling)
{
    lk_event *event = (lk_event *)(log->bytes + log->used);
    log->used += sizeof *event + more;
    log->hash = (log->hash + telling + 1) * UINT64_C(0x9E3779B97F4A7C15);
    return event;
}

static uint16_t sort_of(lk_runner *runner, event_log *log, const lk_touch *touch)
{
    const lk_op *op = touch->op;
    if (op->kind == OP_LOAD)
        return op->flags & FLAG_NON_COHERENT ? SORT_NON_COHERENT
               : op->flags & FLAG_GUESS      ? SORT_GUESS
                                             : SORT_PLAIN;
    if (op->kind != OP_STORE || op->elements > 1)
        return SORT_PLAIN;
    if (op->operand[1].at >= 0 || runner->frame->caller) {
        uint16_t *count = &log->alike_stores[touch->area->region != NULL];
        return *count <= UINT16_MAX - SORT_ALIKE && lk_stores_alike(runner, touch)
                   ? (uint16_t)(SORT_ALIKE + (*count)++)
                   : SORT_PLAIN;
    }
    const uint32_t sort = SORT_CONSTANT + 4 * (uint32_t)(-op->operand[1].at / NARROW_BYTES) +
                          first_lane(touch->pattern.size);
    return sort < SORT_ALIKE ? (uint16_t)sort : SORT_PLAIN;
}

static bool repeats(const lk_runner *runner, const event_log *log, const lk_touch *touch,
                    uint16_t sort)
{
    const lk_access_site *site = touch->site;
    const lk_event *last = (const lk_event *)(log->bytes + site->logged_at);
    return site->logged_for == runner->active.id && site->logged_in == log->stretch &&
           last->offset == touch->pattern.offset && last->slot == touch->area->slot &&
           last->sort == sort && last->slot && !last->listed && !touch->pattern.list &&
           memcmp(last->slope, touch->pattern.slope, sizeof last->slope) == 0;
}

static void keep_in_step(lk_tape *tape, lk_area *area, lk_drift drift)
{
    area->logged_drift = area->logged_on == tape ? area->logged_drift : drift;
    area->logged_on = tape;
    lk_pin_difference(tape, area->logged_drift, drift, true);
}

void lk_log_access(lk_runner *runner, const lk_touch *touch)
{
    const lk_active *active = &runner->active;
    const lk_pattern *pattern = &touch->pattern;
    event_log *log = open_log(runner);
    const uint16_t sort = log ? sort_of(runner, log, touch) : SORT_PLAIN;
    if (!log || repeats(runner, log, touch, sort))
        return;
    if (runner->tape && touch->area->region)
        keep_in_step(runner->tape, touch->area, pattern->drift);
    if (log->active_id != active->id) {
        lk_event *event = append(log, sizeof active->threads.lanes,
                                 active->hash + ((uint64_t)active->total << 32));
        *event = (lk_event){.kind = EVENT_THREADS, .size = active->threads.occupied};
        memcpy(event + 1, active->threads.lanes, sizeof active->threads.lanes);
        log->active_id = active->id;
    }
    touch->site->logged_in = log->stretch;
    touch->site->logged_for = active->id;
    touch->site->logged_at = log->used;
    const unsigned kind = ahead_kind(touch->op);
    lk_event *event = append(
        log, pattern->list ? (size_t)active->warps * NARROW_BYTES : 0,
        touch->area->address + kind + 8 * (uint64_t)pattern->slope[0] +
            ((pattern->offset + (pattern->list ? pattern->list[first_thread(&active->threads)] : 0))
             << 20));
    *event = (lk_event){touch->area->region ? touch->area : NULL,
                        touch->area->slot,
                        pattern->offset,
                        {pattern->slope[0], pattern->slope[1], pattern->slope[2]},
                        pattern->size,
                        sort,
                        (uint8_t)kind,
                        pattern->list != NULL};
    unsigned char *list = (unsigned char *)(event + 1);
    EACH_LANE (warp, pattern->list ? active->threads.occupied : 0) {
        memcpy(list, pattern->list + warp * WARP_SIZE, NARROW_BYTES);
        list += NARROW_BYTES;
    }
    touch->area->kinds |= kind;
    log->has_buffers |= touch->area->region != NULL;
    runner->is_crowded |= touch->area->region && runner->lessons & LESSON_CELLS;
}

void lk_log_warps(lk_runner *runner, uint32_t warps, uint32_t lanes)
{
    event_log *log =
        runner->log && (runner->log->used || runner->log->spilled) ? open_log(runner) : NULL;
    if (!log)
        return;
    *append(log, 0, (uint64_t)warps << 32 | lanes) =
        (lk_event){.kind = EVENT_WARPS, .offset = warps, .size = lanes};
    log->stretch++;
}

void lk_log_loop(lk_runner *runner)
{
    event_log *log = runner->log && runner->log->has_buffers ? open_log(runner) : NULL;
    if (log)
        *append(log, 0, 0) = (lk_event){.kind = EVENT_LOOP};
}

static void take_effect(lk_runner *runner, const lk_shared_effect *effects, size_t count)
{
    uint32_t undefined = 0;
    for (lk_area *area = runner->variables; area; area = area->next) {
        undefined |= area->undefined_words;
        area->kinds = 0;
    }
    for (size_t i = 0; undefined && i < count; i++) {
        lk_area *area = runner->variable_in[effects[i].slot];
        uint64_t *defined = &area->defined[effects[i].word];
        if (*defined == UINT64_MAX)
            continue;
        if (effects[i].needed & ~*defined)
            lk_learn(runner, LESSON_UNSET | LESSON_UNWRITTEN);
        *defined |= effects[i].written;
        area->undefined_words -= *defined == UINT64_MAX;
    }
}

void lk_log_barrier(lk_runner *runner)
{
    event_log *log = runner->log;
    if (!log)
        return;
    const bool is_whole = !log->spilled && !log->has_buffers;
    const lk_log_text text = {log->hash, log->bytes, log->used};
    const lk_shared_effect *effects = NULL, *none = NULL;
    size_t count = 0;
    if (is_whole && (!log->used || lk_find_clean_log(runner, text, &effects, &count))) {
        lk_cells_barrier(runner, &none);
        take_effect(runner, effects, count);
    } else {
        count = judge(runner, log, is_whole, &effects);
        take_effect(runner, effects, count);
        if (is_whole && !runner->gave_up)
            lk_add_clean_log(runner, text, effects, count);
    }
    empty(log);
    log->spilled = log->has_buffers = false;
    log->alike_stores[false] = 0;
}

void lk_end_log(lk_runner *runner)
{
    lk_log_barrier(runner);
    lk_cells_flush(runner);
    if (runner->log)
        runner->log->alike_stores[true] = 0;
}
