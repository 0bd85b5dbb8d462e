/* Who has last written and read each word, within a group. Two threads are ordered by a barrier of
 * their block, or by __syncwarp; anything else that meets is a conflict. */
#pragma once

#include "ptx/fast/patterns.h"

/* Accesses of one sort may meet, but for the plain one. A store of a constant has a sort of its
 * own, from SORT_CONSTANT on. So has each execution of another store whose threads agree. */
enum { SORT_PLAIN, SORT_GUESS, SORT_NON_COHERENT, SORT_CONSTANT, SORT_ALIKE = 0xc000 };

/* An access. It has no padding, so that logs can be compared. */
typedef struct {
    lk_area *area; /* in a log, only of a buffer */
    uint64_t slot; /* of a shared variable; or 0 */
    uint64_t offset;
    int64_t slope[AXES];
    uint32_t size;
    uint16_t sort;
    uint8_t kind; /* AHEAD_READ and so on */
    bool listed;
} lk_event;

static inline lk_pattern lk_event_as_list(const lk_runner *runner, const lk_event *event,
                                          const lk_threads *threads, const uint32_t *list,
                                          uint32_t *room)
{
    const lk_pattern pattern = {
        event->offset, {event->slope[0], event->slope[1], event->slope[2]}, list, event->size, 0};
    return lk_as_list(runner, &pattern, threads, room);
}

/* What the accesses between two barriers did to 64 bytes of a shared variable. */
typedef struct {
    uint32_t slot, word;
    uint64_t needed, written; /* read before they were written, and written */
} lk_shared_effect;

/* A list has the occupied warps' offsets one after the other. Only if `may_race` are cells kept. */
void lk_cells_access(lk_runner *runner, const lk_event *event, const lk_threads *threads,
                     const uint32_t *list, bool may_race);

/* All lanes stands for all that are live. */
void lk_cells_synchronise(lk_runner *runner, uint32_t warps, uint32_t lanes);

/* Forgets shared memory, and gives its effects, which last until the next access. */
size_t lk_cells_barrier(lk_runner *runner, const lk_shared_effect **effects);

/* Forgets the buffers, and marks what was done to them. */
void lk_cells_flush(lk_runner *runner);

/* The same, if there are many. */
void lk_cells_make_room(lk_runner *runner);
