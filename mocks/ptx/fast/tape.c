#include "ptx/fast/tape.h"

#include "ptx/fast/values.h"

enum { ALIGNMENT = 64 };

/* What earlier groups left in the registers may point into memory, by no rule of this tape. */
void lk_start_tape(lk_runner *runner)
{
    lk_tape *tape = runner->tape =
        lk_runner_part(runner, NULL, sizeof *tape, offsetof(lk_tape, drifts[1]));
    if (!tape)
        return;
    tape->runner = runner;
    tape->bytes = sizeof *tape;
    tape->end = &tape->steps;
    tape->drift_count = 1;
    for (unsigned way = 0; way < WAYS; way++)
        tape->period[way] = 1;
    tape->active_id = runner->active.id;
    memcpy(tape->place, runner->place, sizeof tape->place);
    for (const lk_fast_frame *frame = runner->frames; frame; frame = frame->next)
        for (size_t i = 0; i < lk_place_count(&frame->function->code); i++)
            set_uniform(&frame->values[i], 0);
}

void *lk_tape_take(lk_tape *tape, size_t bytes)
{
    void *taken = lk_arena_take(tape->runner->arena, bytes);
    tape->bytes += round_up(bytes, ALIGNMENT);
    tape->is_spoiled |= !taken;
    return taken;
}

const void *lk_tape_keep(lk_tape *tape, const void *data, size_t bytes)
{
    void *kept = lk_tape_take(tape, bytes);
    return kept ? memcpy(kept, data, bytes) : data;
}

const lk_active *lk_tape_keep_active(lk_tape *tape, const lk_active *active)
{
    if (tape->is_spoiled)
        return active;
    if (!active->id || !tape->kept_active || tape->kept_active->id != active->id)
        tape->kept_active = lk_tape_keep(tape, active, sizeof *active);
    return tape->kept_active;
}

void lk_tape_keep_list(lk_tape *tape, lk_pattern *pattern)
{
    if (pattern->list && !tape->is_spoiled)
        pattern->list =
            lk_tape_keep(tape, pattern->list, (size_t)tape->runner->tiling->warps * NARROW_BYTES);
}

void lk_add_step(lk_tape *tape, lk_step_function *run, const void *arguments, size_t bytes,
                 const lk_drifting *words, size_t count)
{
    lk_tape_step *step = lk_tape_take(tape, sizeof *step + bytes);
    if (!step)
        return;
    *step = (lk_tape_step){NULL, tape->end, run};
    memcpy(step->arguments, arguments, bytes);
    *tape->end = step;
    tape->end = &step->next;
    memmove((void *)(tape->latest + 1), (void *)tape->latest,
            sizeof tape->latest - sizeof(lk_tape_step *));
    tape->latest[0] = step;
    for (const lk_drifting *each = words; each < words + count; each++) {
        lk_relocation *added = each->drift ? lk_tape_take(tape, sizeof *added) : NULL;
        if (!added)
            continue;
        *added = (lk_relocation){tape->relocations,
                                 step->arguments + ((const unsigned char *)each->word -
                                                    (const unsigned char *)arguments),
                                 0, each->drift};
        memcpy(&added->recorded, each->word, sizeof added->recorded);
        tape->relocations = added;
    }
}

void lk_drop_steps(lk_tape *tape, unsigned count)
{
    tape->end = tape->latest[count - 1]->link;
    *tape->end = NULL;
    memset((void *)tape->latest, 0, sizeof tape->latest);
}

void lk_tape_mark(lk_tape *tape, lk_area *area, lk_use use, const lk_pattern *pattern,
                  const lk_active *active)
{
    lk_taped_mark *mark = lk_tape_take(tape, sizeof *mark);
    if (!mark)
        return;
    *mark = (lk_taped_mark){tape->marks, area, use, *pattern, lk_tape_keep_active(tape, active)};
    lk_tape_keep_list(tape, &mark->pattern);
    tape->marks = mark;
}
