#include "driver/work/effects.h"

#include "driver/state/mutant.h"
#include "driver/work/transfer.h"
#include "driver/work/values.h"

static uint64_t mix(uint64_t sum, uint64_t place, const void *bytes, size_t count)
{
    const uint64_t parts[] = {sum, place, lk_hash(bytes, count)};
    return lk_hash(parts, sizeof parts);
}

static uint64_t mix_set(uint64_t sum, const lk_region *region, const lk_byte_set *set)
{
    for (uint64_t at = lk_byte_set_next(set, 0, true), end; at < region->size;
         at = lk_byte_set_next(set, end, true)) {
        end = lk_byte_set_next(set, at, false);
        sum = mix(sum, at, region->data + at, end - at);
    }
    return sum;
}

static void tell_work(uint64_t written, uint64_t changed, uint64_t instructions, bool to_host,
                      const char *what)
{
    static uint64_t work;
    lk_mutant_tell(LK_LINE_WORK, "%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%d\t%s", written, changed,
                   instructions, to_host, what);
    work += instructions + LK_WORK_OF_A_CALL;
    if (lk_mutant()->most_work && work > lk_mutant()->most_work)
        lk_mutant_stop(what, "was repeated far more often than in a clean run");
}

void lk_effects_attend(const lk_function *function, lk_ptx_launch *launch)
{
    const lk_mutant_order *order = lk_mutant();
    if (order && order->most_instructions)
        launch->budget = order->most_instructions;
    if (order && order->lists)
        lk_must(lk_instruction_list_attach(&function->module->instructions_run, launch));
}

static void tell_listed(bool is_function, const char *fields)
{
    lk_mutant_tell(is_function ? LK_LINE_FUNCTION : LK_LINE_INSTRUCTION, "%s", fields);
}

void lk_effects_note_launch(const lk_function *function, const lk_ptx_outcome *outcome)
{
    const lk_mutant_order *order = lk_mutant();
    if (!order)
        return;
    if (order->most_instructions &&
        (outcome->fault == LK_FAULT_BUDGET || outcome->fault == LK_FAULT_DEADLOCK))
        lk_mutant_stop(function->title, "did not end");
    if (order->lists)
        lk_must(lk_instruction_list_tell(function->module->instructions_run, tell_listed));

    const lk_value_totals totals = lk_values_total_of(&outcome->footprint);
    const uint64_t said = mix(0, outcome->fault, outcome->output, outcome->output_size);
    tell_work(totals.stored + said, totals.changed + said, outcome->instructions,
              totals.host_visible || outcome->output_size > 0, function->title);
}

/* What it reads counts too, since a result may go straight to a variable of the host. */
void lk_effects_note_library_call(const lk_job *job, const lk_footprint *footprint)
{
    if (!lk_mutant())
        return;
    uint64_t sum = lk_values_total_of(footprint).stored;
    for (size_t i = 0; i < footprint->count; i++)
        sum = mix_set(sum, footprint->uses[i].region, &footprint->uses[i].read);
    tell_work(sum, sum, 0, true, job->work->call);
}

/* What goes to device memory matters only through the work that reads it there. */
void lk_effects_note_transfer(const lk_job *job)
{
    if (!lk_mutant() || job->context->fault)
        return;
    lk_box box;
    const bool copies = job->work->type == CU_GRAPH_NODE_TYPE_MEMCPY;
    const lk_side to =
        copies ? lk_target_of(&job->work->copy) : lk_fill_target(&job->work->fill, &box);
    if (copies)
        box = lk_box_of(&job->work->copy);
    const lk_buffer *buffer = lk_buffer_at(to.address);
    if (buffer && !lk_buffer_is_host_visible(buffer))
        return;
    uint64_t sum = 0;
    for (uint64_t row = 0; row < box.height * box.depth; row++) {
        const uint64_t address = lk_row_address(&to, box, row);
        sum = mix(sum, row,
                  buffer ? buffer->region.data + (address - buffer->region.address)
                         : (const unsigned char *)(uintptr_t)address,
                  box.width);
    }
    tell_work(sum, sum, 0, true, job->work->call);
}
