#include "ptx/fast/owners.h"

#include "ptx/fast/patterns.h"

/* A word's owner: its first thread, the kinds of all its accesses, and these. */
enum { KIND_SHIFT = 10, READ_FIRST = 1 << 13, MANY_THREADS = 1 << 14, LINE_WORDS = 16 };

typedef struct lk_owners {
    bool is_unsure;
    lk_shared_effect effects[];
} owners;

/* NULL, having given up, without memory. */
static owners *owners_of(lk_runner *runner, lk_area *area)
{
    size_t lines = 0;
    for (const lk_area *each = runner->variables; !runner->owners && each; each = each->next)
        lines += each->words;
    runner->owners = lk_runner_part(
        runner, runner->owners, sizeof(owners) + lines * sizeof(lk_shared_effect), sizeof(owners));
    const size_t bytes = (size_t)area->words * LINE_WORDS * sizeof *area->owners;
    area->owners = lk_runner_part(runner, area->owners, bytes, bytes);
    area->owned_lines = lk_runner_part(runner, area->owned_lines, area->words, area->words);
    return runner->gave_up ? NULL : runner->owners;
}

SPECIALISED void own(uint16_t *owner, unsigned first_time, unsigned kind)
{
    const unsigned old = *owner ? *owner : first_time;
    *owner = (uint16_t)(old | kind << KIND_SHIFT |
                        ((old ^ first_time) % LK_BLOCK_THREADS ? MANY_THREADS : 0));
}

void lk_owners_access(lk_runner *runner, const lk_event *event, const lk_threads *threads,
                      const uint32_t *list)
{
    const lk_area *area = event->area;
    owners *all = owners_of(runner, event->area);
    if (!all)
        return;
    /* To read a part of a word as if it were all of it does no harm once all is written. */
    all->is_unsure |= event->size < 4 && (event->kind != AHEAD_READ || area->undefined_words);
    uint32_t room[LK_BLOCK_THREADS];
    const lk_pattern pattern = lk_event_as_list(runner, event, threads, list, room);
    const unsigned kind = event->kind, count = (event->size + 3) / 4,
                   order = kind == AHEAD_WRITE ? 0 : READ_FIRST;
    uint16_t *const words = area->owners;
    unsigned char *const lines = area->owned_lines;
    EACH_LANE (warp, all->is_unsure ? 0 : threads->occupied) {
        list = event->listed ? list : pattern.list + warp * WARP_SIZE;
        EACH_LANE (lane, threads->lanes[warp]) {
            const uint64_t first = (pattern.offset + list[lane]) / 4;
            lines[first / LINE_WORDS] = true;
            own(words + first, (warp * WARP_SIZE + lane) | order, kind);
            for (unsigned i = 1; i < count; i++)
                own(words + first + i, (warp * WARP_SIZE + lane) | order, kind);
        }
        list += WARP_SIZE;
    }
}

/* Returns whether it is clean. */
SPECIALISED bool close_line(uint16_t *words, lk_shared_effect *effect)
{
    uint32_t needed = 0, written = 0, shared = 0;
    _Pragma("GCC unroll 1") LK_INDEPENDENT for (unsigned i = 0; i < LINE_WORDS; i++)
    {
        const uint32_t word = words[i], kinds = word >> KIND_SHIFT & AHEAD_IN_SHARED;
        needed |= (word & READ_FIRST ? UINT32_MAX : 0) & lk_lane_bits[i];
        written |= (kinds & AHEAD_WRITE ? UINT32_MAX : 0) & lk_lane_bits[i];
        shared |= word & (kinds == AHEAD_READ ? 0 : UINT32_MAX) &
                  (kinds == AHEAD_ATOMIC ? 0 : UINT32_MAX);
    }
    memset(words, 0, LINE_WORDS * sizeof *words);
    effect->needed = lk_bytes_of_lanes(needed, 4);
    effect->written = lk_bytes_of_lanes(written, 4);
    return !(shared & MANY_THREADS);
}

LK_WIDEST_VECTORS static bool close_lines(const lk_runner *runner, size_t *count)
{
    bool clean = true;
    for (lk_area *area = runner->variables; area; area = area->next) {
        if (!area->owned_lines)
            continue;
        unsigned char *const first = area->owned_lines, *const end = first + area->words;
        for (unsigned char *at = first; (at = memchr(at, true, (size_t)(end - at))) != NULL;) {
            for (; at < end && *at; *at++ = false) {
                lk_shared_effect *effect = &runner->owners->effects[(*count)++];
                *effect = (lk_shared_effect){area->slot, (uint32_t)(at - first), 0, 0};
                clean &= close_line(area->owners + (size_t)effect->word * LINE_WORDS, effect);
            }
        }
    }
    return clean;
}

bool lk_owners_barrier(lk_runner *runner, const lk_shared_effect **effects, size_t *count)
{
    *count = 0;
    if (!runner->owners || runner->gave_up)
        return false;
    const bool clean = close_lines(runner, count) && !runner->owners->is_unsure;
    runner->owners->is_unsure = false;
    *effects = runner->owners->effects;
    return clean;
}
