/* atom and red. Lanes take their turns in order, on the launch's only host thread if the memory is
 * global, so the host needs no atomics of its own. */
#include "ptx/semantics/atomic.h"
#include "ptx/execute/access.h"
#include "ptx/execute/divergence.h"
#include "ptx/execute/unwritten.h"

void lk_atomic(const lk_step *step)
{
    const lk_op *op = step->op;
    const unsigned bytes = type_bytes(op->type);
    const lk_request request = {step, LK_ATOMIC, op->elements * bytes, NULL};
    const lk_operand *sources = op->operand + op->results + 1;
    uint64_t addresses[WARP_SIZE], seen = 0;
    bool changed = false;
    lk_lane_addresses(step, addresses);
    EACH_LANE (lane, step->mask) {
        step->worker->read_unwritten = false;
        unsigned char *data = lk_reach(&request, addresses[lane], lane, 1);
        if (step->worker->stop != STOP_NONE)
            return;
        uint64_t olds[4] = {0}, after = 0;
        for (unsigned i = 0; data && i < op->elements; i++) {
            memcpy(&olds[i], data + i * bytes, bytes);
            const uint64_t b = extend(read_lane(step->frame, sources[i], lane), op->type);
            const uint64_t c = op->mode == MODE_CAS ? read_lane(step->frame, sources[1], lane) : 0;
            const uint64_t value = lk_atomic_result(op, is_global_address(addresses[lane]),
                                                    extend(olds[i], op->type), b, c);
            changed |= memcmp(&value, &olds[i], bytes) != 0;
            memcpy(data + i * bytes, &value, bytes);
            after = value & low_bits(8 * bytes);
        }
        lk_after_strong_access(step, lane, addresses[lane], olds[0], after);
        for (unsigned i = 0; i < op->results; i++)
            write_lane(step->frame, op->operand[i], lane, olds[i]);
        if (step->worker->read_unwritten && op->results) /* what an exchange took out */
            lk_set_mark(step->worker, step->frame, op->operand[0], lane,
                        (lk_mark){UINT64_MAX, addresses[lane], op->site, .origin = ORIGIN_MEMORY});
        seen = seen * 31 + olds[0];
    }
    const uint64_t address = addresses[first_lane(step->mask)];
    step->worker->changes += changed;
    lk_note_store(step);
    if (!(op->flags & FLAG_RESULT_UNUSED))
        lk_after_strong_read(step, address, seen);
    /* A thread that has just taken a lock is not waiting, whatever it saw the last time. */
    step->warp->gives_way &= !changed;
}
