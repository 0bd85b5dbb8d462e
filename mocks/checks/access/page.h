/* What one host thread has done to one page during a launch, at three levels of detail.
 *
 * Bitmaps of the bytes read, written and updated atomically are always kept. They are the
 * footprint, and they are cheap. If no byte is both written and otherwise touched there can be no
 * race. Where one is, the launch is undone and run again with an owner for each word of that
 * buffer: a word that only one thread touches cannot race either. If that fails too, each word gets
 * a history of who touched it and when, which decides. */
#ifndef LOCKSTEP_ACCESS_PAGE_H
#define LOCKSTEP_ACCESS_PAGE_H

#include "checks/access/memory.h"
#include "checks/access/order.h"

#include <string.h>

typedef enum { LK_READ, LK_WRITE, LK_ATOMIC, LK_ACCESS_KINDS } lk_access_kind;
typedef enum { LK_WATCH_BYTES, LK_WATCH_OWNERS, LK_WATCH_HISTORIES } lk_watch;

typedef struct {
    unsigned kinds;              /* a bit for each kind that has been marked */
    const uint64_t *initialized; /* before the launch; NULL for all of it */
    lk_watch watch;
    uint32_t *owners; /* for each four bytes: nobody (0), a thread's number plus one, or many */
    unsigned granule_shift; /* a history describes this many bytes, as a power of two */
    struct lk_history *histories;

    /* Global memory only. */
    uint64_t address;
    lk_region *region;
    unsigned char *data;
    unsigned size;        /* less than a page at the region's end */
    unsigned char *saved; /* its bytes from before this thread first wrote to it */
    uint64_t saved_at;    /* of several threads' copies, the earliest is the original */

    _Alignas(64) uint64_t bits[LK_ACCESS_KINDS][LK_PAGE_WORDS];
} lk_page;

/* From here on, `size` is at least one and the bytes lie within the page. */

/* The part of bitmap word `word` that the bytes cover. */
static inline uint64_t lk_page_word_mask(unsigned word, unsigned begin, unsigned size)
{
    const unsigned last = begin + size - 1;
    return (word == begin / 64 ? UINT64_MAX << (begin % 64) : UINT64_MAX) &
           (word == last / 64 ? UINT64_MAX >> (63 - last % 64) : UINT64_MAX);
}

static inline void lk_page_mark(lk_page *page, lk_access_kind kind, unsigned begin, unsigned size)
{
    page->kinds |= 1U << kind;
    for (unsigned word = begin / 64; word <= (begin + size - 1) / 64; word++)
        page->bits[kind][word] |= lk_page_word_mask(word, begin, size);
}

static inline void lk_page_unmark(lk_page *page)
{
    for (unsigned kind = 0; kind < LK_ACCESS_KINDS; kind++)
        if (page->kinds >> kind & 1)
            memset(page->bits[kind], 0, sizeof page->bits[kind]);
    if (page->kinds && page->owners)
        memset(page->owners, 0, LK_PAGE_BYTES);
    page->kinds = 0;
}

enum { LK_PAGE_OVERLAP = 1, LK_PAGE_UNINITIALIZED = 2 };

/* What about an access, not yet marked, deserves a closer look. */
static inline unsigned lk_page_examine(const lk_page *page, lk_access_kind kind, unsigned begin,
                                       unsigned size)
{
    const bool may_be_unset = kind != LK_WRITE && page->initialized;
    if (!may_be_unset && !(page->kinds & (kind == LK_WRITE ? ~0U : ~(1U << kind))))
        return 0;
    uint64_t overlap = 0, unset = 0;
    for (unsigned word = begin / 64; word <= (begin + size - 1) / 64; word++) {
        const uint64_t mask = lk_page_word_mask(word, begin, size);
        const uint64_t written = page->bits[LK_WRITE][word];
        const uint64_t updated = page->kinds >> LK_ATOMIC ? page->bits[LK_ATOMIC][word] : 0;
        const uint64_t read =
            kind != LK_READ && (page->kinds & 1U << LK_READ) ? page->bits[LK_READ][word] : 0;
        overlap |= mask & (written | read | (kind == LK_ATOMIC ? 0 : updated));
        if (may_be_unset)
            unset |= mask & ~(page->initialized[word] | written | updated);
    }
    return (overlap ? LK_PAGE_OVERLAP : 0) | (unset ? LK_PAGE_UNINITIALIZED : 0);
}

/* Notes that threads from `thread` on touch `each` bytes in turn, where the first has already
 * passed `skipped` of them. Returns whether they own all that they touch. The page has its
 * `owners`. */
bool lk_page_claim(lk_page *page, unsigned begin, unsigned size, uint32_t thread, unsigned each,
                   unsigned skipped);

enum {
    LK_STAMP_WRITES = 1,
    LK_STAMP_STRONG = 2,   /* atomic or volatile: two such never race */
    LK_STAMP_PEEKABLE = 4, /* an atomic that is commonly preceded by a plain look, such as a CAS */
    LK_STAMP_REPEATED = 8, /* unordered threads wrote this same value */
    LK_STAMP_IN_FLIGHT = 16, /* an asynchronous write, which races even with its own thread */
    LK_STAMP_USED = 32
};

typedef struct {
    uint32_t thread, time;
    unsigned site : 26, flags : 6;
} lk_stamp;

/* The last write, and two reads since: one that nothing has yet followed, and the latest. */
typedef struct lk_history {
    lk_stamp write, reads[2];
} lk_history;

typedef struct {
    const lk_order *order;
    const lk_block_order *block;
    lk_stamp stamp;
    bool shared;     /* what other blocks did was to their own memory */
    bool same_value; /* a write that changes nothing */
} lk_access;

typedef enum { LK_RACE_NONE, LK_RACE_FOUND, LK_RACE_NO_MEMORY } lk_race_verdict;

/* Adds one thread's access to the histories of a page. If it races, *rival is with what. */
lk_race_verdict lk_page_record(lk_page *page, const lk_access *access, unsigned begin,
                               unsigned size, lk_arena *arena, lk_stamp *rival);

/* Ends an asynchronous write at `time`, as a plain write or a strong one. */
void lk_page_land(lk_page *page, unsigned begin, unsigned size, uint32_t time, bool strong);

#endif
