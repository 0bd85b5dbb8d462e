/* An exact set of byte offsets. Empty stretches and full stretches cost next to nothing, and a
 * scattered one costs a bit for each byte. Offsets are below LK_BYTE_SET_LIMIT. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LK_BYTE_SET_LIMIT ((uint64_t)1 << 42)

/* A page is the stretch of bytes that one bitmap describes. */
enum { LK_PAGE_SHIFT = 12, LK_PAGE_BYTES = 1 << LK_PAGE_SHIFT, LK_PAGE_WORDS = LK_PAGE_BYTES / 64 };

/* A radix tree, with a page's bitmap at each leaf. A branch with no members is NULL, and one with
 * nothing else is &lk_byte_node_full. */
typedef union lk_byte_node {
    union lk_byte_node *child[64];
    uint64_t bits[LK_PAGE_WORDS];
} lk_byte_node;

extern lk_byte_node lk_byte_node_full;

/* Zero-initialised means empty. Assigning the struct moves the set. */
typedef struct {
    lk_byte_node *root;
    unsigned height; /* levels above the leaves */
} lk_byte_set;

/* Frees the set's memory and leaves it empty. */
void lk_byte_set_clear(lk_byte_set *set);

bool lk_byte_set_is_empty(const lk_byte_set *set);

/* These return false when host memory runs out. The set is then valid but only partly changed. */
bool lk_byte_set_add(lk_byte_set *set, uint64_t offset, uint64_t size);
bool lk_byte_set_remove(lk_byte_set *set, uint64_t offset, uint64_t size);
bool lk_byte_set_unite(lk_byte_set *set, const lk_byte_set *other);
bool lk_byte_set_subtract(lk_byte_set *set, const lk_byte_set *other);
bool lk_byte_set_add_page(lk_byte_set *set, uint64_t page, const uint64_t bits[LK_PAGE_WORDS]);

/* Unites two distinct sets and leaves `other` empty. False without memory. */
bool lk_byte_set_absorb(lk_byte_set *set, lk_byte_set *other);

/* Makes `size` bytes of `to` members exactly where those of `from` are. They may be one set. */
bool lk_byte_set_copy(lk_byte_set *to, uint64_t to_offset, const lk_byte_set *from,
                      uint64_t from_offset, uint64_t size);

/* The first offset from `from` up to `end` that is (or, with `member` false, is not) in the set, or
 * `end` if there is none. */
uint64_t lk_byte_set_find(const lk_byte_set *set, uint64_t from, uint64_t end, bool member);

static inline uint64_t lk_byte_set_next(const lk_byte_set *set, uint64_t from, bool member)
{
    return lk_byte_set_find(set, from, LK_BYTE_SET_LIMIT, member);
}

/* Whether the sets share a byte; if so *offset is the lowest. */
bool lk_byte_set_first_common(const lk_byte_set *a, const lk_byte_set *b, uint64_t *offset);

/* Whether every member of `part` is one of `set`. */
bool lk_byte_set_holds(const lk_byte_set *set, const lk_byte_set *part);

uint64_t lk_byte_set_count(const lk_byte_set *set);

/* The bitmap of one page, valid until the set changes; NULL if the whole page is in the set. */
const uint64_t *lk_byte_set_page(const lk_byte_set *set, uint64_t page);

/* For many small additions: a page's bitmap, in which the caller sets at least one bit. It is that
 * of lk_byte_node_full, not to be written, if there is none to set; NULL without memory. `hand` is
 * as for lk_take_leaf, or NULL. */
uint64_t *lk_byte_set_make_page(lk_byte_set *set, uint64_t page, lk_byte_node **hand);

/* The same, but NULL if the page is empty. */
static inline uint64_t *lk_byte_set_used_page(lk_byte_set *set, uint64_t page)
{
    lk_byte_node *at = page >> (6 * set->height) ? NULL : set->root;
    for (unsigned level = set->height; level > 0 && at && at != &lk_byte_node_full; level--)
        at = at->child[page >> (6 * (level - 1)) & 63];
    return at ? at->bits : NULL;
}

static inline uint64_t *lk_byte_set_open_page(lk_byte_set *set, uint64_t page)
{
    uint64_t *bits = lk_byte_set_used_page(set, page);
    return bits ? bits : lk_byte_set_make_page(set, page, NULL);
}

/* Frees the bitmaps that such additions have filled. */
void lk_byte_set_tidy(lk_byte_set *set);
