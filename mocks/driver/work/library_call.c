/* The work of a library's stand-in, which says what it touches as it goes. */
#include "driver/state/guard.h"
#include "driver/work/device_access.h"
#include "driver/work/effects.h"
#include "driver/work/launch_access.h"
#include "driver/work/unwritten.h"

#include "ptx/shadow/poison.h"

#include <stdio.h>

struct lk_library_work {
    const lk_job *job;
    LK_LIST(lk_region_use) uses;
};

static lk_region_use *use_of(lk_library_work *work, lk_buffer *buffer)
{
    for (size_t i = work->uses.count; i-- > 0;)
        if (work->uses.items[i].region == &buffer->region)
            return &work->uses.items[i];
    lk_access_prepare(work->job, buffer, true);
    LK_PUSH(work->uses, (lk_region_use){.region = &buffer->region});
    return &work->uses.items[work->uses.count - 1];
}

static void report(const lk_job *job, const lk_span *span, lk_finding_kind kind, const char *what)
{
    const lk_actor actor = lk_actor_of(job);
    lk_text who = {0};
    char key[200];
    lk_actor_describe(&actor, &who);
    (void)snprintf(key, sizeof key, "%s %s", actor.name, span->name);
    lk_finding(kind, key, "%s: argument %s %s", lk_text_string(&who), span->name, what);
    lk_text_free(&who);
}

/* The buffer that holds all of the span; else NULL, after a finding. */
static lk_buffer *resolve(const lk_job *job, const lk_span *span)
{
    lk_buffer *buffer = lk_buffer_near(span->address);
    uint64_t bytes;
    if (__builtin_mul_overflow(span->count - 1, span->pitch, &bytes) ||
        __builtin_add_overflow(bytes, span->width, &bytes))
        bytes = UINT64_MAX;
    const lk_region *region = buffer ? &buffer->region : NULL;
    const uint64_t offset = region ? span->address - region->address : 0;
    if (region && !region->freed && offset < region->size && bytes <= region->size - offset)
        return buffer;
    char what[512];
    if (!region)
        (void)snprintf(what, sizeof what, "is %s",
                       span->address ? "not device, managed or pinned memory" : "null");
    else if (region->freed)
        (void)snprintf(what, sizeof what, "is in %s, which has been freed", region->name);
    else
        (void)snprintf(what, sizeof what,
                       "takes %" PRIu64 " bytes at offset %" PRId64 " of %s, which has %" PRIu64,
                       bytes, (int64_t)offset, region->name, region->size);
    report(job, span,
           region && region->freed ? LK_FINDING_USE_AFTER_FREE : LK_FINDING_OUT_OF_BOUNDS, what);
    if (!region)
        lk_blame_failed_call(LK_CALL_ALLOC, what);
    lk_context_fault(job->context, CUDA_ERROR_ILLEGAL_ADDRESS, NULL);
    return NULL;
}

/* False if it read bytes without a value. */
static bool touch_row(lk_library_work *work, const lk_span *span, lk_region_use *use,
                      uint64_t offset, uint64_t width, bool check)
{
    lk_region *region = use->region;
    uint64_t blank = UINT64_MAX;
    if (check && span->use & LK_SPAN_READ)
        blank = lk_region_goes_by_poison(region)
                    ? lk_poison_find(region->data, offset, offset + width)
                    : lk_byte_set_find(&region->written, offset, offset + width, false);
    if (blank < offset + width) {
        char what[512];
        (void)snprintf(what, sizeof what,
                       "reads %s at offset %" PRIu64 ", which nothing has written", region->name,
                       blank);
        report(work->job, span, LK_FINDING_UNINITIALIZED, what);
    }
    if (span->use & (LK_SPAN_READ | LK_SPAN_COPIED))
        lk_must(lk_byte_set_add(&use->read, offset, width));
    if (span->use & (LK_SPAN_WRITTEN | LK_SPAN_SCRATCH))
        lk_must(lk_byte_set_add(&use->written, offset, width) &&
                (span->use & LK_SPAN_WRITTEN ? lk_byte_set_add : lk_byte_set_remove)(
                    &region->written, offset, width));
    return blank >= offset + width;
}

enum { CLOSE_PITCH = 512 };

/* Of the 64 bytes from `first` on, those before `limit`. */
static uint64_t bits_before(uint64_t limit, uint64_t first)
{
    return limit <= first        ? 0
           : limit - first >= 64 ? UINT64_MAX
                                 : (UINT64_C(1) << (limit - first)) - 1;
}

/* Short rows that lie close, such as a vector with a step. Their bits repeat after `pitch` words,
 * so the bitmap of each page is a window on one pattern. */
static void touch_close_rows(const lk_span *span, lk_region_use *use, uint64_t offset)
{
    uint64_t pattern[CLOSE_PITCH + LK_PAGE_WORDS] = {0}, edge[LK_PAGE_WORDS];
    const uint64_t pitch = span->pitch, end = offset + (span->count - 1) * pitch + span->width;
    for (uint64_t row = offset % pitch; row < 64 * pitch; row += pitch)
        for (uint64_t at = row, size; at < row + span->width; at += size) {
            size = row + span->width - at < 64 - at % 64 ? row + span->width - at : 64 - at % 64;
            pattern[at / 64 % pitch] |= UINT64_MAX >> (64 - size) << at % 64;
        }
    for (uint64_t word = pitch; word < pitch + LK_PAGE_WORDS; word++)
        pattern[word] = pattern[word - pitch];
    const bool reads = span->use & (LK_SPAN_READ | LK_SPAN_COPIED),
               writes = span->use & LK_SPAN_WRITTEN;
    const bool fills = writes && lk_byte_set_find(&use->region->written, offset, end, false) < end;
    for (uint64_t page = offset >> LK_PAGE_SHIFT, start; (start = page << LK_PAGE_SHIFT) < end;
         page++) {
        const uint64_t *bits = pattern + page * LK_PAGE_WORDS % pitch;
        if (start < offset || end - start < LK_PAGE_BYTES) {
            for (uint64_t word = 0, at = start; word < LK_PAGE_WORDS; word++, at += 64)
                edge[word] = bits[word] & bits_before(end, at) & ~bits_before(offset, at);
            bits = edge;
        }
        lk_must((!reads || lk_byte_set_add_page(&use->read, page, bits)) &&
                (!writes || lk_byte_set_add_page(&use->written, page, bits)) &&
                (!fills || lk_byte_set_add_page(&use->region->written, page, bits)));
    }
}

/* Whether a span reads nothing unwritten, judged with its gaps. */
static bool reads_only_values(const lk_span *span, const lk_region *region, uint64_t offset)
{
    const uint64_t end = offset + (span->count - 1) * span->pitch + span->width;
    return !(span->use & LK_SPAN_READ) ||
           (lk_region_goes_by_poison(region)
                ? lk_poison_find(region->data, offset, end)
                : lk_byte_set_find(&region->written, offset, end, false)) >= end;
}

void *lockstep_mock_touch(lk_library_work *work, const lk_span *span)
{
    if (span->width == 0 || span->count == 0)
        return work;
    lk_buffer *buffer = work->job->context->fault ? NULL : resolve(work->job, span);
    if (!buffer)
        return NULL;
    lk_region_use *use = use_of(work, buffer);
    const uint64_t offset = span->address - buffer->region.address;
    const size_t rows = span->pitch <= span->width ? 1 : span->count;
    const uint64_t width = rows == 1 ? (span->count - 1) * span->pitch + span->width : span->width;
    if (rows > 64 && span->pitch <= CLOSE_PITCH && span->use && !(span->use & LK_SPAN_SCRATCH) &&
        reads_only_values(span, &buffer->region, offset)) {
        touch_close_rows(span, use, offset);
        return buffer->region.data + offset;
    }
    bool check = true;
    for (size_t row = 0; row < rows && span->use; row++)
        check &= touch_row(work, span, use, offset + row * span->pitch, width, check);
    return buffer->region.data + offset;
}

void *lockstep_mock_move(lk_library_work *work, const lk_span *span, void *bytes)
{
    void *home = lockstep_mock_touch(work, span);
    if (!home || home == work)
        return home;
    const bool outwards = span->use == LK_SPAN_COPIED;
    memcpy(outwards ? bytes : home, outwards ? home : bytes, span->width);
    lk_region *region = &lk_buffer_near(span->address)->region;
    const uint64_t offset = span->address - region->address;
    if (lk_region_goes_by_poison(region))
        return home;
    lk_buffer_round_up_bits(lk_buffer_of(region));
    if (outwards)
        lk_poison_unwritten(bytes, &region->written, offset, span->width);
    else
        lk_mark_upload(&region->written, offset, bytes, span->width);
    return home;
}

void lk_library_call_perform(const lk_job *job)
{
    const lk_launch *launch = &job->work->launch;
    lk_library_work work = {.job = job};
    lk_driver.counts->launches++;
    lk_report_entry(launch->title,
                    (lk_entry){LK_ENTRY_KERNEL, 0, 0, 1, launch->title, launch->exactness});
    if (!lk_driver.settings.no_exec && !job->context->fault)
        launch->routine(&work, job->work->payload);
    lk_footprint footprint = {.uses = work.uses.items, .count = work.uses.count};
    lk_effects_note_library_call(job, &footprint);
    lk_record_library_call(job, &footprint);
    lk_check_device_access(job, &footprint);
    lk_access_note_launch(job, &footprint);
    for (size_t i = 0; i < work.uses.count; i++)
        lk_region_use_clear(&work.uses.items[i]);
    LK_LIST_FREE(work.uses);
}
