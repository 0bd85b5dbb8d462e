#include "ptx/shadow/tracker.h"

#include "ptx/shadow/poison.h"

#include <internal/list.h>
#include <lockstep/status.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static lk_page *find(const lk_tracker *tracker, uint64_t address)
{
    for (size_t i = 0; i < tracker->page_count && i < LK_COUNT(tracker->first_pages); i++)
        if (tracker->first_pages[i]->address == address)
            return tracker->first_pages[i];
    const lk_table_entry *entry =
        tracker->pages.count ? lk_table_find(&tracker->pages, &address, sizeof address) : NULL;
    return entry ? (lk_page *)(uintptr_t)entry->value : NULL;
}

static bool remember(lk_tracker *tracker, lk_page *page)
{
    if (tracker->page_count < LK_COUNT(tracker->first_pages)) {
        tracker->first_pages[tracker->page_count++] = page;
        return true;
    }
    lk_table_entry *entry = lk_table_add(&tracker->pages, &page->address, sizeof page->address);
    if (entry)
        entry->value = (uintptr_t)page;
    return entry != NULL;
}

static bool find_poison(lk_page *page, lk_arena *arena)
{
    uint64_t at = lk_poison_find(page->data, 0, page->size);
    if (at == page->size)
        return true;
    uint64_t *bits = lk_arena_take(arena, LK_PAGE_BYTES / 8);
    if (!bits)
        return false;
    page->initialized = memset(bits, 0xff, LK_PAGE_BYTES / 8);
    for (; at < page->size; at = lk_poison_find(page->data, at, page->size))
        for (const uint64_t end = lk_poison_end(page->data, at, page->size); at < end; at++)
            bits[at / 64] &= ~(UINT64_C(1) << at % 64);
    return true;
}

lk_page *lk_tracker_page(lk_tracker *tracker, lk_region *region, uint64_t offset, bool *added)
{
    const uint64_t index = offset >> LK_PAGE_SHIFT;
    const uint64_t address = region->address + (index << LK_PAGE_SHIFT);
    lk_page *known = find(tracker, address);
    *added = !known;
    if (known)
        return known;

    lk_page *page = lk_arena_take(tracker->arena, sizeof *page);
    if (!page)
        return NULL;
    lk_page_start(page, address, region->data + (index << LK_PAGE_SHIFT),
                  region->address + region->size - address);
    if (!remember(tracker, page))
        return NULL;
    page->region = region;
    page->older = tracker->newest;
    page->number = page->older ? page->older->number + 1 : 0;
    tracker->newest = page;
    page->atomic_scope = LK_SCOPE_SYSTEM;
    page->has_gaps = region->blocks && lk_byte_set_page(region->blocks, index);
    if (lk_region_goes_by_poison(region))
        return find_poison(page, tracker->arena) ? page : NULL;
    page->initialized = lk_byte_set_page(&region->written, index);
    return page;
}

static uint64_t offset_of(const lk_page *page)
{
    return page->address - page->region->address;
}

/* Every thread finishes its copy before it writes, so the copy finished first saw no write. */
bool lk_tracker_save(lk_tracker *tracker, lk_page *page)
{
    static atomic_uint_fast64_t copies;
    page->saved = lk_arena_take(tracker->arena, page->size);
    if (!page->saved)
        return false;
    memcpy(page->saved, page->data, page->size);
    page->saved_at = atomic_fetch_add(&copies, 1);
    return true;
}

static const lk_page *walk_to(const lk_page *page, const lk_tracker *const *trackers, size_t count)
{
    for (size_t i = 0; page && i < count; i++)
        lk_arena_walk(trackers[i]->arena, page->number);
    return page;
}

/* Of one of the trackers, all of which may be looked into. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the name is being declared */
#define EACH_PAGE(page, trackers, count, which)                                                    \
    for (const lk_page *page = (trackers)[which]->newest; page;                                    \
         page = walk_to(page->older, trackers, count))
/* NOLINTEND(bugprone-macro-parentheses) */

static uint64_t changed_bits(const lk_page *page, unsigned word)
{
    return lk_page_word(page, LK_WRITE, word) | lk_page_word(page, LK_ATOMIC, word);
}

static bool changes_what_other_touched(const lk_page *page, const lk_page *other)
{
    uint64_t common = 0;
    for (unsigned word = 0; word < LK_PAGE_WORDS; word++)
        common |= changed_bits(page, word) &
                  (changed_bits(other, word) | lk_page_word(other, LK_READ, word));
    return common != 0;
}

bool lk_trackers_conflict(const lk_tracker *const *trackers, size_t count)
{
    for (size_t mine = 0; count > 1 && mine < count; mine++) {
        EACH_PAGE(page, trackers, count, mine)
        {
            for (size_t theirs = 0; page->saved && theirs < count; theirs++) {
                const lk_page *other =
                    theirs == mine ? NULL : find(trackers[theirs], page->address);
                if (other && changes_what_other_touched(page, other))
                    return true;
            }
        }
    }
    return false;
}

void lk_restore_bytes(unsigned char *data, const unsigned char *original,
                      const uint64_t changed[LK_PAGE_WORDS])
{
    for (size_t word = 0; word < LK_PAGE_WORDS; word++) {
        if (changed[word] == UINT64_MAX)
            memcpy(data + 64 * word, original + 64 * word, 64);
        for (uint64_t bits = changed[word] == UINT64_MAX ? 0 : changed[word]; bits;
             bits &= bits - 1) {
            const size_t at = 64 * word + (unsigned)__builtin_ctzll(bits);
            data[at] = original[at];
        }
    }
}

void lk_trackers_undo(const lk_tracker *const *trackers, size_t count)
{
    for (size_t mine = 0; mine < count; mine++) {
        EACH_PAGE(page, trackers, count, mine)
        {
            const lk_page *earliest = page;
            if (!page->saved)
                continue;
            for (size_t theirs = 0; theirs < count; theirs++) {
                const lk_page *other = find(trackers[theirs], page->address);
                if (other && other->saved && other->saved_at < earliest->saved_at)
                    earliest = other;
            }
            for (unsigned kind = LK_WRITE; kind <= LK_ATOMIC; kind++)
                if (lk_page_has(page, kind))
                    lk_restore_bytes(page->data, earliest->saved, page->bits[kind]);
        }
    }
}

static bool add_page(const lk_page *page, lk_footprint *footprint)
{
    lk_region_use *use = lk_footprint_use(footprint, page->region);
    if (!use)
        return false;
    lk_byte_set *const sets[LK_ACCESS_KINDS] = {&use->read, &use->written, &use->atomic};
    for (unsigned kind = 0; kind < LK_ACCESS_KINDS; kind++)
        if (lk_page_has(page, kind) &&
            !lk_byte_set_add_page(sets[kind], offset_of(page) >> LK_PAGE_SHIFT, page->bits[kind]))
            return false;
    if (page->atomic_scope < use->atomic_scope)
        use->atomic_scope = page->atomic_scope;
    if (!page->marks || !page->saved)
        return true;
    uint64_t unwritten[LK_PAGE_WORDS] = {0};
    for (unsigned at = 0; at < page->size; at++)
        unwritten[at / 64] |= (uint64_t)(page->marks[at] != 0) << at % 64;
    for (unsigned word = 0; word < LK_PAGE_WORDS; word++)
        unwritten[word] &= changed_bits(page, word);
    return lk_byte_set_add_page(&use->unwritten, offset_of(page) >> LK_PAGE_SHIFT, unwritten);
}

static void drop_internal(lk_footprint *footprint)
{
    size_t kept = 0;
    for (size_t i = 0; i < footprint->count; i++) {
        if (footprint->uses[i].region->internal)
            lk_region_use_clear(&footprint->uses[i]);
        else
            footprint->uses[kept++] = footprint->uses[i];
    }
    footprint->count = kept;
}

bool lk_tracker_footprint(const lk_tracker *tracker, lk_footprint *footprint)
{
    EACH_PAGE(page, &tracker, 1, 0)
    if (!add_page(page, footprint))
        return false;
    return true;
}

bool lk_footprint_absorb(lk_footprint *footprint, lk_footprint *part)
{
    footprint->acquires |= part->acquires;
    for (size_t i = 0; i < part->count; i++) {
        lk_region_use *from = &part->uses[i], *to = lk_footprint_use(footprint, from->region);
        if (!to || !lk_byte_set_absorb(&to->read, &from->read) ||
            !lk_byte_set_absorb(&to->written, &from->written) ||
            !lk_byte_set_absorb(&to->atomic, &from->atomic) ||
            !lk_byte_set_absorb(&to->unwritten, &from->unwritten) ||
            !lk_byte_set_absorb(&to->signalled, &from->signalled) ||
            !lk_byte_set_absorb(&to->polled, &from->polled))
            return false;
        to->atomic_scope =
            from->atomic_scope < to->atomic_scope ? from->atomic_scope : to->atomic_scope;
    }
    return true;
}

bool lk_footprint_commit(lk_footprint *footprint)
{
    for (size_t i = 0; i < footprint->count; i++) {
        const lk_region_use *use = &footprint->uses[i];
        if (!lk_byte_set_unite(&use->region->written, &use->written) ||
            !lk_byte_set_unite(&use->region->written, &use->atomic) ||
            !lk_byte_set_subtract(&use->region->written, &use->unwritten))
            return false;
    }
    drop_internal(footprint);
    return true;
}

bool lk_footprint_copy(lk_footprint *to, const lk_footprint *from)
{
    for (const lk_region_use *each = from->uses; each < from->uses + from->count; each++) {
        lk_region_use *use = lk_footprint_use(to, each->region);
        if (!use || !lk_byte_set_unite(&use->read, &each->read) ||
            !lk_byte_set_unite(&use->written, &each->written) ||
            !lk_byte_set_unite(&use->atomic, &each->atomic))
            return false;
        use->atomic_scope = each->atomic_scope;
    }
    return true;
}
