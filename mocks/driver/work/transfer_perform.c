/* Carries copies and memsets out. */
#include "driver/state/guard.h"
#include "driver/work/access.h"
#include "driver/work/host_results.h"
#include "driver/work/transfer.h"
#include "driver/work/unwritten.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    NO_EXEC_BYTES = 16 << 20, /* more is not moved into device memory when no kernel will read it */
    RELEASED_BYTES = 1 << 20  /* zeroing so much gives the pages back instead */
};

static unsigned char *bytes_at(const lk_side *end, uint64_t address)
{
    const lk_buffer *buffer = end->buffer;
    return buffer ? buffer->region.data + (address - buffer->region.address)
                  : (unsigned char *)(uintptr_t)address;
}

void lk_copy_stage(lk_work *work)
{
    const lk_side from = lk_source_of(&work->copy);
    const lk_box box = lk_box_of(&work->copy);
    if (lk_buffer_at(from.address))
        return;
    work->payload_bytes = box.width * box.height * box.depth;
    unsigned char *staged = work->payload = lk_zeroed(work->payload_bytes);
    for (uint64_t row = 0; row < box.height * box.depth; row++)
        memcpy(staged + row * box.width, bytes_at(&from, lk_row_address(&from, box, row)),
               box.width);
}

static lk_byte_set bytes_of(const lk_side *end, lk_box box)
{
    lk_byte_set bytes = {0};
    for (uint64_t row = 0; row < box.height * box.depth; row++)
        lk_must(lk_byte_set_add(&bytes, lk_row_address(end, box, row) - end->buffer->region.address,
                                box.width));
    return bytes;
}

static void note(const lk_job *job, const lk_side *end, lk_box box, lk_access_mode mode)
{
    lk_side known = *end;
    if (!known.buffer && job->in_graph) /* elsewhere the call is done with pageable memory */
        known.buffer = lk_guard_pageable(end->address, lk_span_of(end, box));
    if (!known.buffer)
        return;
    lk_byte_set bytes = bytes_of(&known, box);
    lk_access_note(job, known.buffer, mode, &bytes);
}

/* A GPU moves the bytes of a copy in any order. One onto itself changes none of them. */
static void check_overlap(const lk_job *job, const lk_side *to, const lk_side *from, lk_box box)
{
    if (!to->buffer || to->buffer != from->buffer ||
        (to->address == from->address && lk_span_of(to, box) == lk_span_of(from, box)))
        return;
    lk_byte_set written = bytes_of(to, box);
    lk_byte_set read = bytes_of(from, box);
    uint64_t offset = 0;
    if (lk_byte_set_first_common(&written, &read, &offset))
        lk_finding(LK_FINDING_GLOBAL_RACE, job->work->call,
                   "%s (operation %" PRIu64 ") both reads and writes %s at offset %" PRIu64
                   "; the two sides of a copy may not overlap",
                   job->work->call, job->operation, to->buffer->region.name, offset);
    lk_byte_set_clear(&written);
    lk_byte_set_clear(&read);
}

/* Its bytes are private, and a set tells which of them are written. */
static bool is_device_only(const lk_side *end)
{
    return end->buffer && !lk_region_goes_by_poison(&end->buffer->region);
}

static bool moves_bytes(const lk_side *to, lk_box box)
{
    return !lk_driver.settings.no_exec || !is_device_only(to) ||
           box.width * box.height * box.depth <= NO_EXEC_BYTES;
}

static void set_bytes(const lk_side *to, unsigned char *bytes, int value, uint64_t count)
{
    if (value == 0 && count >= RELEASED_BYTES && is_device_only(to)) {
        const uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
        const uint64_t head = -(uintptr_t)bytes % page;
        const uint64_t body = (count - head) / page * page;
        if (madvise(bytes + head, body, MADV_DONTNEED) == 0) {
            memset(bytes, 0, head);
            bytes += head + body;
            count -= head + body;
        }
    }
    memset(bytes, value, count);
}

static void copy_row(const lk_job *job, const lk_side *to, uint64_t target, const lk_side *from,
                     uint64_t source, uint64_t width, bool move)
{
    const lk_region *origin = is_device_only(from) ? &from->buffer->region : NULL;
    const uint64_t offset = from->buffer ? source - from->buffer->region.address : 0;
    const bool blank = origin && lk_byte_set_find(&origin->written, offset, offset + width, true) >=
                                     offset + width;
    const bool checks = !lk_driver.settings.no_exec;
    unsigned char *bytes = bytes_at(to, target);
    if (checks && lk_buffer_is_on_device(from->buffer) && !lk_buffer_is_on_device(to->buffer))
        lk_check_download(job, from->buffer, offset, width, bytes);
    if (to->buffer)
        lk_note_stretch(&to->buffer->region, width);
    if (move && blank)
        set_bytes(to, bytes, 0, width);
    else if (move)
        memmove(bytes, bytes_at(from, source), width);
    if (!is_device_only(to)) {
        if (origin && checks)
            lk_poison_unwritten(bytes, &origin->written, offset, width);
        return;
    }
    lk_region *region = &to->buffer->region;
    if (origin)
        lk_must(lk_byte_set_copy(&region->written, target - region->address, &origin->written,
                                 offset, width));
    else if (checks)
        lk_mark_upload(&region->written, target - region->address, bytes_at(from, source), width);
    else
        lk_must(lk_byte_set_add(&region->written, target - region->address, width));
}

static void check_missed_launch(const lk_job *job, lk_buffer *buffer)
{
    if (buffer->missed_launch && buffer->errors_seen_then == lk_driver.calls.errors_seen)
        lk_finding(
            LK_FINDING_IGNORED_ERROR, buffer->missed_launch,
            "a launch of %s was refused, but the program went on to use its result: %s reads %s",
            buffer->missed_launch, job->work->call, buffer->region.name);
    buffer->missed_launch = NULL;
}

/* Work whose memory has gone since it was described faults, as it would on a GPU. */
static bool can_go_ahead(const lk_job *job, lk_side *end, lk_box box, const char *verb)
{
    const CUresult result = lk_call.result;
    if (!job->context->fault && lk_side_resolve(end, box, job->work->call, verb) != CUDA_SUCCESS)
        lk_context_fault(job->context, CUDA_ERROR_ILLEGAL_ADDRESS, NULL);
    lk_call.result = result;
    return !job->context->fault;
}

void lk_copy_perform(const lk_job *job)
{
    const lk_work *work = job->work;
    const lk_box box = lk_box_of(&work->copy);
    lk_side to = lk_target_of(&work->copy);
    lk_side from = lk_source_of(&work->copy);
    if (work->payload)
        from = (lk_side){(uintptr_t)work->payload, box.width, box.width * box.height, false, NULL};
    const bool sound =
        can_go_ahead(job, &to, box, "writes") && can_go_ahead(job, &from, box, "reads");
    if (sound) {
        if (from.buffer) {
            lk_guard_lift(from.buffer);
            lk_buffer_round_up_bits(from.buffer);
            check_missed_launch(job, from.buffer);
        }
        if (to.buffer) {
            lk_access_prepare(job, to.buffer, true);
            to.buffer->missed_launch = NULL;
            if (to.buffer->kind == LK_BUFFER_MANAGED && is_device_only(&from))
                lk_results_expect(to.buffer);
        }
        const bool move = moves_bytes(&to, box);
        for (uint64_t row = 0; row < box.height * box.depth; row++)
            copy_row(job, &to, lk_row_address(&to, box, row), &from,
                     lk_row_address(&from, box, row), box.width, move);
        check_overlap(job, &to, &from, box);
        note(job, &from, box, LK_READS);
        note(job, &to, box, LK_WRITES);
    }
    lk_record_copy(job, lk_source_of(&work->copy).address, to.address);
}

static void fill_row(const lk_side *to, unsigned char *bytes, uint64_t width,
                     const CUDA_MEMSET_NODE_PARAMS *fill)
{
    unsigned char element[sizeof fill->value];
    memcpy(element, &fill->value, sizeof element);
    if (memcmp(element, element + 1, fill->elementSize - 1) == 0) {
        set_bytes(to, bytes, element[0], width);
        return;
    }
    memcpy(bytes, element, fill->elementSize);
    for (uint64_t done = fill->elementSize; done < width; done *= 2)
        memcpy(bytes + done, bytes, done < width - done ? done : width - done);
}

void lk_fill_perform(const lk_job *job)
{
    lk_box box;
    lk_side to = lk_fill_target(&job->work->fill, &box);
    lk_record_fill(job);
    if (!can_go_ahead(job, &to, box, "writes"))
        return;
    lk_region *region = &to.buffer->region;
    to.buffer->missed_launch = NULL;
    lk_access_prepare(job, to.buffer, true);
    lk_note_stretch(region, box.width);
    for (uint64_t row = 0; row < box.height; row++) {
        const uint64_t address = lk_row_address(&to, box, row);
        if (moves_bytes(&to, box))
            fill_row(&to, bytes_at(&to, address), box.width, &job->work->fill);
        lk_must(lk_byte_set_add(&region->written, address - region->address, box.width));
    }
    note(job, &to, box, LK_WRITES);
}
