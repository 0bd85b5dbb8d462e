#include "ptx/fast/replay.h"

#include "ptx/fast/doubts.h"
#include "ptx/fast/marks.h"
#include "ptx/fast/prefetch.h"
#include "ptx/fast/tape.h"

#include <stdlib.h>

enum { MOST_TAPES = 64, MOST_TAPE_BYTES = 4 << 20, MOST_RECORDED_BYTES = 12 << 20 };

/* A runner that has wasted too much on tapes does without them, and is slowly forgiven. */
enum { SPOILED_COST = 256, REPLAY_GAIN = 32, MOST_WASTE = 512 };

/* With so many that were never replayed, it drops them, and then records only now and then. */
enum { MOST_UNUSED = 40, GROUPS_BETWEEN_TRIES = 64 };

static void mark_groups(lk_runner *runner, const lk_tape *tape, const lk_group_box *groups)
{
    for (const lk_taped_mark *mark = tape->marks; mark; mark = mark->next) {
        const lk_drift_rule *rule = &tape->drifts[mark->pattern.drift];
        lk_pattern first = mark->pattern;
        first.offset += lk_drift_by(rule, groups->first);
        lk_mark_repeated(runner, mark->area, mark->use, &first, mark->active, rule->gain,
                         groups->count);
    }
}

static bool goes_on(const lk_group_box *open, const lk_group_box *box, unsigned along)
{
    bool does = open->count[0] > 0;
    for (unsigned way = 0; way < WAYS; way++)
        does &= way == along
                    ? box->first[way] == open->first[way] + (int64_t)open->count[way]
                    : box->first[way] == open->first[way] && box->count[way] == open->count[way];
    return does;
}

/* Groups grow into rows, rows into planes, and planes into the box that is marked. */
static void add_groups(lk_runner *runner, lk_tape *tape, lk_group_box box, unsigned way)
{
    for (; way < WAYS && box.count[0]; way++) {
        const lk_group_box open = tape->unmarked[way];
        if (goes_on(&open, &box, way)) {
            tape->unmarked[way].count[way]++;
            return;
        }
        tape->unmarked[way] = box;
        box = open;
    }
    if (box.count[0])
        mark_groups(runner, tape, &box);
}

static void close_from(lk_runner *runner, lk_tape **link)
{
    for (lk_tape *tape = *link; tape; tape = tape->next)
        for (unsigned way = 0; way < WAYS; way++)
            add_groups(runner, tape, tape->unmarked[way], way + 1);
    *link = NULL;
}

void lk_close_tapes(lk_runner *runner)
{
    close_from(runner, &runner->tapes.recent);
}

/* Gives how far the group is from the tape's, and what each drift adds there. */
static bool suits(const lk_runner *runner, const lk_tape *tape, int64_t distance[WAYS],
                  uint64_t shifts[MOST_DRIFTS])
{
    if (tape->active_id != runner->active.id || tape->place[WAYS] != runner->place[WAYS])
        return false;
    for (unsigned way = 0; way < WAYS; way++) {
        distance[way] = (int64_t)(runner->place[way] - tape->place[way]);
        if (tape->period[way] == 1)
            continue;
        if (distance[way] % tape->period[way])
            return false;
        distance[way] /= tape->period[way];
    }
    for (unsigned i = 0; i < tape->drift_count; i++) {
        const lk_drift_rule *rule = &tape->drifts[i];
        shifts[i] = lk_drift_by(rule, distance);
        if ((int64_t)shifts[i] < rule->least || (int64_t)shifts[i] > rule->most)
            return false;
    }
    return true;
}

/* A runner that gives up half way marks all the same, so that its writes can be undone. */
static bool play(lk_runner *runner, const lk_tape *tape, const uint64_t shifts[MOST_DRIFTS])
{
    for (const lk_relocation *each = tape->relocations; each; each = each->next)
        memcpy(each->word, &(uint64_t){each->recorded + shifts[each->drift]}, sizeof(uint64_t));
    const lk_tape_step *step = tape->steps;
    for (; step && step->run(runner, step->arguments); step = step->next)
        lk_prefetch_some(&runner->prefetches);
    lk_forget_foreseen(&runner->prefetches);
    return !step || runner->gave_up;
}

/* NULL if there is none. It goes to the front. */
static lk_tape *find_tape(lk_runner *runner, int64_t distance[WAYS], uint64_t shifts[MOST_DRIFTS])
{
    lk_tape **link = &runner->tapes.recent;
    for (unsigned tried = 1; *link && !suits(runner, *link, distance, shifts); tried++) {
        link = &(*link)->next;
        if (tried == MOST_TAPES)
            close_from(runner, link);
    }
    lk_tape *tape = *link;
    if (tape) {
        *link = tape->next;
        tape->next = runner->tapes.recent;
        runner->tapes.recent = tape;
    }
    return tape;
}

static unsigned weight_of(const lk_tape *tape)
{
    return 1 + (unsigned)(tape->bytes / (128 << 10));
}

static bool may_record(lk_tapes *tapes)
{
    if (tapes->unused >= MOST_UNUSED) {
        if (tapes->groups - tapes->last_recorded < GROUPS_BETWEEN_TRIES)
            return false;
        for (lk_tape **link = &tapes->recent; *link;) {
            if ((*link)->is_used)
                link = &(*link)->next;
            else
                *link = (*link)->next;
        }
    }
    tapes->last_recorded = tapes->groups;
    return tapes->bytes < MOST_RECORDED_BYTES;
}

/* Where the threads of a row go far apart in memory, they may lie side by side along another digit.
 */
static void find_leading_digit(lk_runner *runner, const lk_tape *tape)
{
    enum { NEAR = 16, FAR = 64 };
    const lk_tiling *tiling = runner->tiling;
    unsigned votes[MOST_DIMENSIONS] = {0}, best = 0;
    for (const lk_taped_mark *mark = tape->marks; mark; mark = mark->next) {
        const int64_t *slope = mark->pattern.slope;
        votes[0] += slope[0] && llabs(slope[0]) <= FAR ? 2 : 0;
        for (unsigned i = 1, way = 0; llabs(slope[0]) > FAR && i < tiling->dimension_count; i++) {
            const lk_dimension *other = &tiling->dimensions[i];
            while (way < tiling->way_count && tiling->ways[way] < i)
                way++;
            const int64_t step =
                other->tile > 1 ? slope[other->axis]
                : way < tiling->way_count
                    ? tape->drifts[mark->pattern.drift].gain[way] / tape->period[way]
                    : 0;
            votes[i] += step && step >= -NEAR && step <= NEAR && other->extent >= WARP_SIZE;
            best = votes[i] > votes[best] ? i : best;
        }
    }
    if (votes[best] > votes[0])
        lk_learn(runner, LESSON_LEADING_DIGIT * (tiling->dimensions[best].digit + 1));
}

bool lk_replay_group(lk_runner *runner)
{
    lk_tapes *tapes = &runner->tapes;
    if (tapes->waste >= MOST_WASTE) {
        tapes->waste--;
        return false;
    }
    uint64_t shifts[MOST_DRIFTS];
    lk_group_box group = {.count = {1, 1, 1}};
    lk_tape *tape = find_tape(runner, group.first, shifts);
    tapes->groups++;
    if (tape && play(runner, tape, shifts)) {
        tapes->unused -= tape->is_used ? 0 : weight_of(tape);
        tape->is_used = true;
        add_groups(runner, tape, group, 0);
        runner->instructions += tape->instructions;
        tapes->waste -= tapes->waste < REPLAY_GAIN ? tapes->waste : REPLAY_GAIN;
        tapes->replayed++;
        return true;
    }
    tapes->waste += tape ? SPOILED_COST : 0;
    if (may_record(tapes))
        lk_start_tape(runner);
    tapes->recording = runner->tape;
    return false;
}

static bool can_record(const lk_op *op)
{
    switch (op->kind) {
    case OP_LOAD:
        return !(op->flags & FLAG_GUESS) || op->space == SPACE_SHARED;
    case OP_ATOMIC:
        return op->flags & FLAG_RESULT_UNUSED && op->mode != MODE_CAS;
    case OP_SPECIAL:
        return op->offset <= SPECIAL_WARP || op->offset == SPECIAL_DYNAMIC_SHARED;
    case OP_BARRIER:
        return !op->results;
    case OP_VECTOR:
    case OP_SCALAR:
    case OP_LOAD_PARAM:
    case OP_STORE:
    case OP_COPY:
    case OP_COPY_GROUP:
    case OP_FENCE:
    case OP_ACTIVE_MASK:
    case OP_AWAIT_KERNEL:
    case OP_NOTHING:
    case OP_BRANCH:
    case OP_BRANCH_TABLE:
    case OP_RETURN:
    case OP_EXIT:
    case OP_WARP_SYNC:
    case OP_SHUFFLE:
        return true;
    default:
        return false;
    }
}

/* Only arithmetic, accesses and hints follow a drift, and doubts about a result do not. */
void lk_tape_instruction(lk_runner *runner, const lk_op *op)
{
    lk_tape *tape = runner->tape;
    bool follows =
        op->kind <= OP_SCALAR || is_access(op) || op->kind == OP_COPY || op->kind == OP_NOTHING;
    for (unsigned i = 0; runner->frame->doubt_count && i < op->sources; i++)
        follows &= !lk_doubt_in(runner, op->operand[op->results + i]);
    if (!follows)
        lk_pin_sources(tape, op, op->kind == OP_SHUFFLE);
    if (runner->note->shuffles_double)
        lk_pin_sources(tape, op + 2, 1);
    tape->is_spoiled |= !can_record(op) || tape->bytes > MOST_TAPE_BYTES;
    runner->tape = tape->is_spoiled ? NULL : tape;
}

void lk_end_recording(lk_runner *runner)
{
    lk_tapes *tapes = &runner->tapes;
    lk_tape *tape = tapes->recording;
    if (!tape)
        return;
    runner->tape = tapes->recording = NULL;
    tapes->bytes += tape->bytes;
    tapes->recorded++;
    if (tape->is_spoiled || runner->gave_up) {
        tapes->waste += SPOILED_COST;
        return;
    }
    if (runner->tiling->may_reorder && runner->lessons < LESSON_LEADING_DIGIT)
        find_leading_digit(runner, tape);
    tapes->unused += weight_of(tape);
    tape->instructions = runner->spent;
    tape->next = tapes->recent;
    tapes->recent = tape;
}
