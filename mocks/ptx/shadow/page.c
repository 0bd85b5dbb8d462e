#include "ptx/shadow/page.h"

static uint64_t written_word(const lk_page *page, unsigned word)
{
    return page->initialized ? page->initialized[word] | lk_page_word(page, LK_WRITE, word) |
                                   lk_page_word(page, LK_ATOMIC, word)
                             : UINT64_MAX;
}

bool lk_page_is_written(const lk_page *page, unsigned begin, unsigned size)
{
    if (page->marks)
        return !lk_any_marked(page->marks + begin, size);
    const lk_span span = lk_span_of(begin, size);
    for (unsigned word = span.first; word <= span.last; word++)
        if (~written_word(page, word) & (word == span.first  ? span.head
                                         : word == span.last ? span.tail
                                                             : UINT64_MAX))
            return false;
    return true;
}

unsigned char *lk_page_marks(lk_page *page, lk_arena *arena)
{
    if (page->marks)
        return page->marks;
    page->marks = lk_arena_take_zeroed(arena, page->size);
    for (unsigned word = 0; page->marks && word < LK_PAGE_WORDS; word++) {
        for (uint64_t unset = ~written_word(page, word); unset; unset &= unset - 1) {
            const unsigned at = 64 * word + (unsigned)__builtin_ctzll(unset);
            if (at < page->size)
                page->marks[at] = LK_MARK_FRESH;
        }
    }
    return page->marks;
}
