#include "driver/work/unwritten.h"

#include "driver/work/race_report.h"

#include <stdio.h>

/* No scalar or vector type is aligned to more than 16 bytes. */
enum { WIDEST_PADDING = 15, WORD = sizeof(uint32_t) };

/* Among more bytes than this, one word of poison amid others may be chance. */
enum { FEW_BYTES = 64 << 10 };

/* A char before padding may equal the poison's first byte, and then its neighbours show the rest.
 */
static bool is_among_padded_chars(const unsigned char *bytes, uint64_t at, uint64_t size)
{
    enum { REACH = 128 };
    for (uint64_t near = at > REACH ? at - REACH : at % WORD;
         near + WORD <= size && near <= at + REACH; near += WORD) {
        uint32_t word;
        memcpy(&word, bytes + near, WORD);
        if (word != LK_POISON_WORD && word >> 8 == LK_POISON_WORD >> 8)
            return true;
    }
    return false;
}

void lk_mark_upload(lk_byte_set *written, uint64_t offset, const unsigned char *bytes,
                    uint64_t size)
{
    lk_must(lk_byte_set_add(written, offset, size));
    for (uint64_t at = lk_poison_find(bytes, 0, size); at < size;) {
        const uint64_t end = lk_poison_end(bytes, at, size);
        const bool by_chance = end - at == WORD && size > FEW_BYTES && at > 0 && end < size;
        at += is_among_padded_chars(bytes, at, size);
        if (!by_chance)
            lk_must(lk_byte_set_remove(written, offset + at, end - at));
        at = lk_poison_find(bytes, end, size);
    }
}

static uint64_t next_hole(const lk_region *region, uint64_t from, uint64_t limit, uint64_t *end)
{
    const bool by_poison = lk_region_goes_by_poison(region);
    const uint64_t at = by_poison ? lk_poison_find(region->data, from, limit)
                                  : lk_byte_set_next(&region->written, from, false);
    if (at < limit)
        *end = by_poison ? lk_poison_end(region->data, at, limit)
                         : lk_byte_set_next(&region->written, at, true);
    *end = *end < limit ? *end : limit;
    return at;
}

/* The first hole that cannot be padding, or an empty range. Padding recurs all through an array, so
 * the only holes of a long row, at its ends, are elements that a loop left out, unless they could
 * be the tail of one large structure. */
static lk_range find_unwritten(const lk_region *region, uint64_t offset, uint64_t size)
{
    enum { LONG_ROW = 256, USUAL_ALIGNMENT = 8 };
    const uint64_t limit = offset + size;
    lk_range head = {0}, tail = {0};
    bool has_inner_hole = false;
    for (uint64_t at, end = offset; (at = next_hole(region, end, limit, &end)) < limit;) {
        const lk_range hole = {at, end - at, NULL};
        if (hole.size > WIDEST_PADDING || (hole.size == size && size > 1))
            return hole;
        if (at == offset)
            head = hole;
        else if (end == limit)
            tail = hole;
        else
            has_inner_hole = true;
    }
    if (size <= LONG_ROW || has_inner_hole)
        return (lk_range){0};
    if (head.size >= WORD)
        return head;
    return tail.size >= (size % USUAL_ALIGNMENT ? WORD : USUAL_ALIGNMENT) ? tail : (lk_range){0};
}

void lk_check_download(const lk_job *job, const lk_buffer *buffer, uint64_t offset, uint64_t size)
{
    const lk_range hole = find_unwritten(&buffer->region, offset, size);
    if (hole.size == 0)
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
