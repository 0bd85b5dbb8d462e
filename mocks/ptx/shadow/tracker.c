#include "ptx/shadow/tracker.h"

#include <internal/list.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static lk_page *find(const lk_tracker *tracker, uint64_t address)
{
    const lk_table_entry *entry = lk_table_find(&tracker->pages, &address, sizeof address);
    return entry ? (lk_page *)(uintptr_t)entry->value : NULL;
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
    tracker->pages.borrows_keys = true;
    lk_table_entry *entry = lk_table_add(&tracker->pages, &page->address, sizeof address);
    if (!entry)
        return NULL;
    entry->value = (uintptr_t)page;
    page->region = region;
    page->older = tracker->newest;
    tracker->newest = page;
    page->initialized = region->host_visible ? NULL : lk_byte_set_page(&region->written, index);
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
        for (const lk_page *page = trackers[mine]->newest; page; page = page->older) {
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

/* Only the changed bytes go back: the host may be using the rest of a pinned page. */
static void restore(const lk_page *page, const unsigned char *original)
{
    unsigned char *data = page->data;
    for (unsigned word = 0; word < LK_PAGE_WORDS; word++) {
        uint64_t bits = changed_bits(page, word);
        if (bits == UINT64_MAX) {
            memcpy(data + 64 * word, original + 64 * word, 64);
            continue;
        }
        for (; bits; bits &= bits - 1) {
            const unsigned at = 64 * word + (unsigned)__builtin_ctzll(bits);
            data[at] = original[at];
        }
    }
}

void lk_trackers_undo(const lk_tracker *const *trackers, size_t count)
{
    for (size_t mine = 0; mine < count; mine++) {
        for (const lk_page *page = trackers[mine]->newest; page; page = page->older) {
            const lk_page *earliest = page;
            if (!page->saved)
                continue;
            for (size_t theirs = 0; theirs < count; theirs++) {
                const lk_page *other = find(trackers[theirs], page->address);
                if (other && other->saved && other->saved_at < earliest->saved_at)
                    earliest = other;
            }
            restore(page, earliest->saved);
        }
    }
}

static lk_region_use *use_of(lk_footprint *footprint, lk_region *region)
{
    size_t low = 0, high = footprint->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (footprint->uses[middle].region == region)
            return &footprint->uses[middle];
        if (footprint->uses[middle].region->address < region->address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!LK_APPEND(footprint->uses, footprint->count))
        return NULL;
    lk_region_use *uses = footprint->uses;
    memmove(uses + low + 1, uses + low, (footprint->count - 1 - low) * sizeof *uses);
    uses[low] = (lk_region_use){.region = region, .atomic_scope = LK_SCOPE_SYSTEM};
    return &uses[low];
}

static bool add_page(const lk_page *page, lk_footprint *footprint)
{
    lk_region_use *use = use_of(footprint, page->region);
    if (!use)
        return false;
    lk_byte_set *const sets[LK_ACCESS_KINDS] = {&use->read, &use->written, &use->atomic};
    for (unsigned kind = 0; kind < LK_ACCESS_KINDS; kind++)
        if (lk_page_has(page, kind) &&
            !lk_byte_set_add_page(sets[kind], offset_of(page) >> LK_PAGE_SHIFT, page->bits[kind]))
            return false;
    return true;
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
    for (const lk_page *page = tracker->newest; page; page = page->older)
        if (!add_page(page, footprint))
            return false;
    return true;
}

bool lk_footprint_absorb(lk_footprint *footprint, lk_footprint *part)
{
    for (size_t i = 0; i < part->count; i++) {
        lk_region_use *from = &part->uses[i], *to = use_of(footprint, from->region);
        if (!to)
            return false;
        lk_byte_set_absorb(&to->read, &from->read);
        lk_byte_set_absorb(&to->written, &from->written);
        lk_byte_set_absorb(&to->atomic, &from->atomic);
    }
    return true;
}

bool lk_footprint_commit(lk_footprint *footprint)
{
    for (size_t i = 0; i < footprint->count; i++) {
        const lk_region_use *use = &footprint->uses[i];
        if (!lk_byte_set_unite(&use->region->written, &use->written) ||
            !lk_byte_set_unite(&use->region->written, &use->atomic))
            return false;
    }
    drop_internal(footprint);
    return true;
}
