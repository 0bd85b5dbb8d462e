/* What buffers held before the launch. */
#include "ptx/fast/area.h"
#include "ptx/fast/fast.h"
#include "ptx/shadow/poison.h"

static uint64_t page_bytes(const lk_area *area, uint64_t start)
{
    return area->size - start < LK_PAGE_BYTES ? area->size - start : LK_PAGE_BYTES;
}

/* Every runner finishes its copy before it writes, so the copy finished first saw no write. */
void lk_save_pages(lk_runner *runner, lk_area *area, uint64_t offset, uint64_t end)
{
    if (!area->region || !area->may_read)
        return;
    for (uint64_t page = offset / LK_PAGE_BYTES; page * LK_PAGE_BYTES < end; page++) {
        uint64_t *known = lk_byte_set_open_page(&area->saved, page / LK_PAGE_BYTES);
        if (known && known[page / 64 % LK_PAGE_WORDS] >> page % 64 & 1)
            continue;
        const uint64_t start = page * LK_PAGE_BYTES, bytes = page_bytes(area, start);
        lk_saved_page *copy = lk_runner_take(runner, sizeof *copy + bytes, false);
        if (!known || !copy) {
            lk_give_up(runner);
            return;
        }
        known[page / 64 % LK_PAGE_WORDS] |= UINT64_C(1) << page % 64;
        memcpy(copy->bytes, area->data + start, bytes);
        *copy =
            (lk_saved_page){runner->saved, area, start, atomic_fetch_add(&runner->team->copies, 1)};
        runner->saved = copy;
        area->saved_pages++;
    }
}

static bool has_poison(const lk_byte_set *bytes, const unsigned char *data, uint64_t start,
                       uint64_t size)
{
    for (uint64_t at = lk_poison_find(data, 0, size); at < size;
         at = lk_poison_find(data, at + 4, size))
        if (lk_byte_set_next(bytes, start + at, true) < start + at + 4)
            return true;
    return false;
}

/* The first runner to change a byte has a copy of its page, from before. */
bool lk_was_written(const lk_runner *runner, const lk_area *area, const lk_byte_set *bytes)
{
    if (!bytes->root || !lk_region_goes_by_poison(area->region))
        return lk_byte_set_holds(&area->region->written, bytes);
    for (const lk_saved_page *page = runner->saved; page; page = page->older)
        if (page->area == area &&
            has_poison(bytes, page->bytes, page->offset, page_bytes(area, page->offset)))
            return false;
    for (uint64_t at = lk_byte_set_next(bytes, 0, true); at < area->size;) {
        const uint64_t page = at / LK_PAGE_BYTES, start = page * LK_PAGE_BYTES;
        if (lk_byte_set_next(&area->saved, page, true) != page &&
            has_poison(bytes, area->data + start, start, page_bytes(area, start)))
            return false;
        at = lk_byte_set_next(bytes, start + LK_PAGE_BYTES, true);
    }
    return true;
}

static void restore(const lk_saved_page *page, const lk_byte_set *changed)
{
    const uint64_t *bits = lk_byte_set_page(changed, page->offset / LK_PAGE_BYTES);
    unsigned char *data = page->area->data + page->offset;
    if (bits)
        lk_restore_bytes(data, page->bytes, bits);
    else
        memcpy(data, page->bytes, LK_PAGE_BYTES);
}

/* Newest first, so that of several copies of a page the original has the last word. */
void lk_fast_undo(lk_fast_run *run)
{
    for (;;) {
        lk_runner *newest = NULL;
        for (unsigned i = 0; i < run->count; i++)
            if (run->runners[i]->saved &&
                (!newest || run->runners[i]->saved->order > newest->saved->order))
                newest = run->runners[i];
        if (!newest)
            return;
        const lk_saved_page *page = newest->saved;
        newest->saved = page->older;
        for (unsigned i = 0; i < run->count; i++) {
            for (const lk_area *area = run->runners[i]->areas; area; area = area->next) {
                if (area->region == page->area->region) {
                    restore(page, &area->written);
                    restore(page, &area->atomic);
                }
            }
        }
    }
}
