/* An exact set of byte offsets. Empty stretches and full stretches cost next to nothing, and a
 * scattered one costs a bit for each byte. Offsets are below LK_BYTE_SET_LIMIT. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define LK_BYTE_SET_LIMIT ((uint64_t)1 << 42)

/* A page is the stretch of bytes that one bitmap describes. */
enum { LK_PAGE_SHIFT = 12, LK_PAGE_BYTES = 1 << LK_PAGE_SHIFT, LK_PAGE_WORDS = LK_PAGE_BYTES / 64 };

/* Zero-initialised means empty. Assigning the struct moves the set. */
typedef struct {
    union lk_byte_node *root;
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

/* Unites two distinct sets and leaves `other` empty. It needs no memory. */
void lk_byte_set_absorb(lk_byte_set *set, lk_byte_set *other);

/* Makes `size` bytes of `to` members exactly where those of `from` are. They may be one set. */
bool lk_byte_set_copy(lk_byte_set *to, uint64_t to_offset, const lk_byte_set *from,
                      uint64_t from_offset, uint64_t size);

/* The first offset at or after `from` that is (or, with `member` false, is not) in the set, or
 * LK_BYTE_SET_LIMIT if there is none. */
uint64_t lk_byte_set_next(const lk_byte_set *set, uint64_t from, bool member);

/* Whether the sets share a byte; if so *offset is the lowest. */
bool lk_byte_set_first_common(const lk_byte_set *a, const lk_byte_set *b, uint64_t *offset);

uint64_t lk_byte_set_count(const lk_byte_set *set);

/* The bitmap of one page, valid until the set changes; NULL if the whole page is in the set. */
const uint64_t *lk_byte_set_page(const lk_byte_set *set, uint64_t page);
