#include "driver/work/unwritten.h"

#include "driver/work/race_report.h"

#include <stdio.h>

/* No scalar or vector type is aligned to more than 16 bytes, though a structure may ask for more.
 */
enum { WIDEST_PADDING = 15, WIDEST_ALIGNMENT = 64, WIDEST_PERIOD = 96 };

/* So many bytes may be one small structure; and holes this close may be members of the same array.
 */
enum { SHORT_ROW = 64, NEARBY = 256, LARGEST_STRUCTURE = 1024 };

void lk_mark_upload(lk_byte_set *written, uint64_t offset, const unsigned char *bytes,
                    uint64_t size)
{
    lk_must(lk_byte_set_add(written, offset, size));
    for (uint64_t at = lk_poison_find(bytes, 0, size); at < size;) {
        const uint64_t end = lk_poison_end(bytes, at, size);
        lk_must(lk_byte_set_remove(written, offset + at, end - at));
        at = lk_poison_find(bytes, end, size);
    }
}

void lk_note_stretch(lk_region *region, uint64_t size)
{
    const uint64_t alignment = size % sizeof(double) ? size & -size : sizeof(double);
    if (alignment > region->widest_store)
        region->widest_store = (uint8_t)alignment;
}

static uint64_t next_hole(const lk_region *region, uint64_t from, uint64_t limit, uint64_t *end)
{
    const bool by_poison = lk_region_goes_by_poison(region);
    const uint64_t at = by_poison ? lk_poison_find(region->data, from, limit)
                                  : lk_byte_set_find(&region->written, from, limit, false);
    if (at < limit)
        *end = by_poison ? lk_poison_end(region->data, at, limit)
                         : lk_byte_set_find(&region->written, at, limit, true);
    return at;
}

/* Padding is shorter than the alignment that it leads up to. `end` counts from the row's start. */
static bool aligns(uint64_t size, uint64_t end, uint64_t widest)
{
    return size < widest && size < (end & -end) && size < end;
}

/* Holes of one sort. */
typedef struct {
    lk_range first;
    uint64_t count, period;
    bool irregular;
} series;

static void add_hole(series *holes, lk_range hole)
{
    if (holes->count == 0)
        holes->first = hole;
    if (holes->count == 1)
        holes->period = hole.offset - holes->first.offset;
    holes->irregular |= hole.size != holes->first.size ||
                        hole.offset != holes->first.offset + holes->count * holes->period;
    holes->count++;
}

/* The first hole that cannot be padding, or an empty range. Padding recurs all through an array. A
 * hole on its own is an element that a loop left out, unless something wider has been stored. */
static lk_range find_unwritten(const lk_region *region, uint64_t offset, uint64_t size)
{
    const uint64_t limit = offset + size;
    series wide = {0}, narrow = {0};
    uint64_t count = 0;
    bool has_inner_hole = false;
    for (uint64_t at, end = offset; (at = next_hole(region, end, limit, &end)) < limit; count++) {
        const lk_range hole = {at, end - at, NULL};
        if ((hole.size == size && size > 1) ||
            (hole.size > WIDEST_PADDING && !aligns(hole.size, end - offset, WIDEST_ALIGNMENT)))
            return hole;
        if (hole.size > WIDEST_PADDING)
            add_hole(&wide, hole);
        else if (!aligns(hole.size, end - offset, region->widest_store ?: sizeof(double)))
            add_hole(&narrow, hole);
        has_inner_hole |= at > offset && end < limit;
    }
    if (wide.count > 0 &&
        (wide.irregular || wide.period > WIDEST_PERIOD || wide.count * wide.period != size))
        return wide.first;
    return size <= SHORT_ROW || (has_inner_hole && count * NEARBY >= size) ? (lk_range){0}
                                                                           : narrow.first;
}

void lk_find_missing_results(const lk_region *region, uint64_t offset, lk_byte_set *holes)
{
    const uint64_t limit = region->size;
    uint64_t before = 0;
    if (find_unwritten(region, offset, limit - offset).size == 0)
        return;
    for (uint64_t at, end = offset; (at = next_hole(region, end, limit, &end)) < limit;
         before = end) {
        if (before && at - before < NEARBY && at > NEARBY) {
            lk_byte_set_clear(holes);
            return;
        }
        lk_must(lk_byte_set_add(holes, at, end - at));
    }
}

/* Whether `bytes` have poison from `begin` to `end`, and no more. An upload may have taken its
 * first word for data. */
static bool is_gap(const unsigned char *bytes, uint64_t size, uint64_t begin, uint64_t end)
{
    const uint64_t word = sizeof(uint32_t);
    return (uintptr_t)(bytes + begin) % word == 0 &&
           (begin < 2 * word || lk_poison_end(bytes, begin - 2 * word, begin) < begin) &&
           lk_poison_end(bytes, begin, end + word < size ? end + word : size) == end;
}

/* The host gets back the very gaps that it has, such as the corners of a halo or a structure's
 * unused members. Wide ones in an array are missing results all the same. */
static bool returns_own_gaps(const lk_region *region, uint64_t offset, uint64_t size,
                             const unsigned char *target)
{
    const uint64_t limit = offset + size;
    uint64_t count = 0;
    for (uint64_t at, end = offset; (at = next_hole(region, end, limit, &end)) < limit; count++) {
        const bool in_array = size > LARGEST_STRUCTURE || (count == 0 && end == limit);
        if (end - at == size || (end - at > WIDEST_PADDING && in_array) ||
            !is_gap(target, size, at - offset, end - offset))
            return false;
    }
    return true;
}

void lk_check_download(const lk_job *job, const lk_buffer *buffer, uint64_t offset, uint64_t size,
                       const unsigned char *target)
{
    const lk_range hole = find_unwritten(&buffer->region, offset, size);
    if (hole.size == 0 || returns_own_gaps(&buffer->region, offset, size, target))
        return;
    const lk_actor actor = lk_actor_of(job);
    lk_text who = {0};
    char key[128];
    lk_actor_describe(&actor, &who);
    (void)snprintf(key, sizeof key, "%s %" PRIx64, actor.name, buffer->object.stack.hash);
    lk_finding(LK_FINDING_UNINITIALIZED, key,
               "%s downloads %" PRIu64 " bytes at offset %" PRIu64 " of %s (%" PRIu64
               " bytes) that nothing has written",
               lk_text_string(&who), hole.size, hole.offset, buffer->region.name,
               buffer->region.size);
    lk_text_free(&who);
}
