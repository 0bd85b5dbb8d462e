/* What one host thread has done to one page during a launch, at three levels of detail.
 *
 * Bitmaps of the bytes read, written and updated atomically are always kept. They are the
 * footprint, and they are cheap. If no byte is both written and otherwise touched there can be no
 * race. Where one is, the launch is undone and run again with an owner for each word of that
 * buffer: a word that only one thread touches cannot race either. If that fails too, each word gets
 * a history of who touched it and when, which decides. */
#pragma once

#include "ptx/shadow/history.h"

#include <string.h>

typedef enum { LK_READ, LK_WRITE, LK_ATOMIC, LK_ACCESS_KINDS } lk_access_kind;
typedef enum { LK_WATCH_BYTES, LK_WATCH_OWNERS, LK_WATCH_HISTORIES } lk_watch;

/* The mark of a byte that nothing has touched. Others say where an unwritten value came from. */
enum { LK_MARK_FRESH = 0xff };

static inline bool lk_any_marked(const unsigned char *marks, unsigned size)
{
    uint64_t any = 0;
    unsigned at = 0;
    for (uint64_t word; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, marks + at, sizeof word);
        any |= word;
    }
    for (; at < size; at++)
        any |= marks[at];
    return any != 0;
}

typedef struct lk_page {
    uint64_t address;
    unsigned char *data;
    unsigned size;  /* less than a page at the end of a buffer or shared variable */
    unsigned kinds; /* a bit for each kind that has been marked; the other bitmaps are undefined */
    lk_watch watch;
    const uint64_t *initialized; /* before the launch; NULL for all of it */
    uint32_t *owners; /* for each four bytes: nobody (0), a thread's number plus one, or many */
    lk_histories histories;
    unsigned char
        *marks; /* for each byte: 0 if it holds a value. Global pages get them when needed */

    /* Global memory only. */
    lk_region *region;
    lk_scope atomic_scope;
    bool has_gaps;         /* between the blocks of a pool */
    struct lk_page *older; /* in its tracker */
    size_t number;         /* of those that are older */
    unsigned char *saved;  /* its bytes from before this thread first wrote to it */
    uint64_t saved_at;     /* of several threads' copies, the earliest is the original */

    _Alignas(64) uint64_t bits[LK_ACCESS_KINDS][LK_PAGE_WORDS];
} lk_page;

/* Leaves the bitmaps as they are, so that those never marked cost nothing. */
static inline void lk_page_start(lk_page *page, uint64_t address, unsigned char *data,
                                 uint64_t bytes_left)
{
    memset(page, 0, offsetof(lk_page, bits));
    page->address = address;
    page->data = data;
    page->size = bytes_left < LK_PAGE_BYTES ? (unsigned)bytes_left : LK_PAGE_BYTES;
}

static inline bool lk_page_has(const lk_page *page, lk_access_kind kind)
{
    return page->kinds >> kind & 1;
}

static inline uint64_t lk_page_word(const lk_page *page, lk_access_kind kind, unsigned word)
{
    return lk_page_has(page, kind) ? page->bits[kind][word] : 0;
}

/* Some bytes of a page, as the words of a bitmap and the parts of the outer two that they cover. */
typedef struct {
    unsigned first, last;
    uint64_t head, tail;
} lk_span;

/* From here on, `size` is at least one and the bytes lie within the page. */
static inline lk_span lk_span_of(unsigned begin, unsigned size)
{
    const unsigned last = begin + size - 1;
    const uint64_t head = UINT64_MAX << begin % 64, tail = UINT64_MAX >> (63 - last % 64);
    return begin / 64 == last / 64 ? (lk_span){begin / 64, begin / 64, head & tail, head & tail}
                                   : (lk_span){begin / 64, last / 64, head, tail};
}

/* The same for at most 32 bytes that are aligned to their size. */
static inline lk_span lk_span_in_word(unsigned begin, unsigned size)
{
    const uint64_t bits = ((UINT64_C(1) << size) - 1) << begin % 64;
    return (lk_span){begin / 64, begin / 64, bits, bits};
}

/* Whether any bit of the span differs from those of `fill`. */
static inline bool lk_span_differs(lk_span span, const uint64_t *bits, uint64_t fill)
{
    uint64_t found =
        ((bits[span.first] ^ fill) & span.head) | ((bits[span.last] ^ fill) & span.tail);
    for (unsigned word = span.first + 1; word < span.last && !found; word++)
        found = bits[word] ^ fill;
    return found != 0;
}

static inline void lk_page_mark(lk_page *page, lk_access_kind kind, lk_span span)
{
    uint64_t *bits = page->bits[kind];
    if (!lk_page_has(page, kind)) {
        for (unsigned at = 0; at < LK_PAGE_WORDS; at += 8)
            memset(bits + at, 0, 8 * sizeof *bits);
        page->kinds |= 1U << kind;
    }
    bits[span.first] |= span.head;
    for (unsigned word = span.first + 1; word <= span.last; word++)
        bits[word] |= word == span.last ? span.tail : UINT64_MAX;
}

static inline void lk_page_unmark(lk_page *page)
{
    if (page->kinds && page->owners)
        memset(page->owners, 0, (page->size + 3) & ~3U);
    page->kinds = 0;
}

/* Whether an access, not yet marked, meets an earlier one that it could race with. */
static inline bool lk_page_overlaps(const lk_page *page, lk_access_kind kind, lk_span span)
{
    const unsigned rivals = page->kinds & (kind == LK_WRITE ? ~0U : ~(1U << kind));
    return rivals &&
           ((rivals & 1U << LK_WRITE && lk_span_differs(span, page->bits[LK_WRITE], 0)) ||
            (rivals & 1U << LK_READ && lk_span_differs(span, page->bits[LK_READ], 0)) ||
            (rivals & 1U << LK_ATOMIC && lk_span_differs(span, page->bits[LK_ATOMIC], 0)));
}

/* Whether the bytes held values before the launch. */
static inline bool lk_page_was_initialized(const lk_page *page, lk_span span)
{
    return !page->initialized || !lk_span_differs(span, page->initialized, UINT64_MAX);
}

/* Whether the bytes all hold values now. */
bool lk_page_is_written(const lk_page *page, unsigned begin, unsigned size);

/* The page's marks, made from its bitmaps if it has none yet. NULL without memory. */
unsigned char *lk_page_marks(lk_page *page, lk_arena *arena);

/* Notes that threads from `thread` on touch `each` bytes in turn, where the first has already
 * passed `skipped` of them. Returns whether they own all that they touch. The page has its
 * `owners`. */
static inline bool lk_page_claim(lk_page *page, unsigned begin, unsigned size, uint32_t thread,
                                 unsigned each, unsigned skipped)
{
    uint32_t *owners = page->owners + begin / 4, contested = 0;
    const unsigned count = (begin + size - 1) / 4 - begin / 4 + 1,
                   shift = (unsigned)__builtin_ctz(each);
    const bool words_are_shared = (begin | each) % 4 != 0 && size + skipped > each;
    const uint32_t many = words_are_shared || thread >= UINT32_MAX - 32 ? UINT32_MAX : 0;
    for (unsigned i = 0; i < count; i++) {
        const uint32_t owner = thread + 1 + ((skipped + 4 * i) >> shift);
        const uint32_t foreign = owners[i] != 0 && owners[i] != owner ? UINT32_MAX : many;
        owners[i] = owner | foreign;
        contested |= foreign;
    }
    return !contested;
}
