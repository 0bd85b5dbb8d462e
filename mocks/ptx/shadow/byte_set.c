#include "ptx/shadow/byte_set.h"

#include "ptx/shadow/spare_leaves.h"
#include "ptx/shadow/vectors.h"

#include <stdlib.h>
#include <string.h>

enum { FAN = 64 };

typedef lk_byte_node node;

node lk_byte_node_full;
static const node empty_leaf;
#define FULL (&lk_byte_node_full)

/* The bytes under one branch, or one word, of a node at `level`. */
static uint64_t branch_bytes(unsigned level)
{
    return (uint64_t)64 << (6 * level);
}

/* The first of a node's words from `i` on that is not `blank`, or FAN. */
static uint64_t skip(const node *at, uint64_t i, uint64_t blank)
{
    typedef uint64_t pair __attribute__((vector_size(16), aligned(8), may_alias));
    enum { AT_ONCE = 8 };
    if (i < FAN && at->bits[i] != blank)
        return i;
    for (; i < FAN; i += AT_ONCE) {
        const pair *pairs = (const pair *)&at->bits[i + AT_ONCE <= FAN ? i : FAN - AT_ONCE];
        const pair others =
            (pairs[0] ^ blank) | (pairs[1] ^ blank) | (pairs[2] ^ blank) | (pairs[3] ^ blank);
        if (others[0] | others[1])
            break;
    }
    i = i < FAN ? i : FAN;
    while (i < FAN && at->bits[i] == blank)
        i++;
    return i;
}

static void release(node *at, unsigned level)
{
    if (!at || at == FULL)
        return;
    if (level == 1) {
        for (unsigned i = 0; i < FAN; i++)
            at->child[i] = at->child[i] == FULL ? NULL : at->child[i];
        lk_spare_branch(at);
        return;
    }
    for (uint64_t i = level > 0 ? skip(at, 0, 0) : FAN; i < FAN; i = skip(at, i + 1, 0))
        release(at->child[i], level - 1);
    free(at);
}

/* Turns NULL or FULL into a node that can be changed. */
static bool open_node(node **at, unsigned level)
{
    if (*at && *at != FULL)
        return true;
    node *opened = malloc(sizeof *opened);
    if (!opened)
        return false;
    node *const uniform = *at;
    for (unsigned i = 0; level > 0 && i < FAN; i++)
        opened->child[i] = uniform;
    if (level == 0)
        memset(opened->bits, uniform ? 0xff : 0, sizeof opened->bits);
    *at = opened;
    return true;
}

/* Replaces a node that has just gained members, or lost some, if that left it uniform. */
static void close_node(node **at, unsigned level, bool gained)
{
    node *uniform = gained ? FULL : NULL;
    const uint64_t word = level > 0 ? (uintptr_t)uniform : gained ? UINT64_MAX : 0;
    /* Sets are filled upwards or downwards, so one of the ends usually tells. */
    if ((*at)->bits[FAN - 1] != word || skip(*at, 0, word) < FAN)
        return;
    free(*at);
    *at = uniform;
}

static uint64_t reach(const lk_byte_set *set)
{
    return FAN * branch_bytes(set->height);
}

/* Makes the tree tall enough for offsets below `end`. */
static bool grow(lk_byte_set *set, uint64_t end)
{
    for (; reach(set) < end; set->height++) {
        node *taller = NULL;
        if (!set->root)
            continue;
        if (!open_node(&taller, 1))
            return false;
        taller->child[0] = set->root;
        set->root = taller;
    }
    return true;
}

static const node *child_of(const node *at, uint64_t i)
{
    return at && at != FULL ? at->child[i] : at;
}

/* The part of a set that a tree of at most its height could hold. */
static const node *lowest_part(const lk_byte_set *set, unsigned height)
{
    const node *at = set->root;
    for (unsigned level = set->height; level > height; level--)
        at = child_of(at, 0);
    return at;
}

static void assign_in_leaf(uint64_t bits[FAN], uint64_t begin, uint64_t end, bool member)
{
    const uint64_t first = begin / 64, last = (end - 1) / 64, value = member ? UINT64_MAX : 0;
    const uint64_t head = UINT64_MAX << begin % 64, tail = UINT64_MAX >> (63 - (end - 1) % 64);
    bits[first] ^= (bits[first] ^ value) & head & (first == last ? tail : UINT64_MAX);
    if (first == last)
        return;
    memset(bits + first + 1, member ? 0xff : 0, (last - first - 1) * sizeof *bits);
    bits[last] ^= (bits[last] ^ value) & tail;
}

static bool assign(node **at, unsigned level, uint64_t begin, uint64_t end, bool member)
{
    node *uniform = member ? FULL : NULL;
    const uint64_t step = branch_bytes(level);
    if (*at == uniform || (begin == 0 && end == FAN * step)) {
        release(*at, level);
        *at = uniform;
        return true;
    }
    if (!open_node(at, level))
        return false;
    bool done = true;
    if (level == 0)
        assign_in_leaf((*at)->bits, begin, end, member);
    for (uint64_t i = begin / step; level > 0 && done && i * step < end; i++)
        done = assign(&(*at)->child[i], level - 1, begin > i * step ? begin - i * step : 0,
                      end < (i + 1) * step ? end - i * step : step, member);
    close_node(at, level, member);
    return done;
}

LK_WIDEST_VECTORS static void assign_bits(uint64_t *restrict bits, const uint64_t *restrict chosen,
                                          bool member)
{
    const uint64_t value = member ? UINT64_MAX : 0;
    for (unsigned i = 0; i < FAN; i++)
        bits[i] = (bits[i] & ~chosen[i]) | (value & chosen[i]);
}

/* Makes every member of `other` a member of *at, or no member of it. */
static bool assign_members(node **at, const node *other, unsigned level, bool member)
{
    if (!other || *at == (member ? FULL : NULL))
        return true;
    if (other == FULL) {
        release(*at, level);
        *at = member ? FULL : NULL;
        return true;
    }
    if (level == 0 && !*at) {
        *at = malloc(sizeof **at);
        if (*at)
            **at = *other;
        return *at != NULL;
    }
    if (!open_node(at, level))
        return false;
    bool done = true;
    if (level == 0)
        assign_bits((*at)->bits, other->bits, member);
    for (unsigned i = 0; level > 0 && done && i < FAN; i++)
        done = !other->child[i] ||
               assign_members(&(*at)->child[i], other->child[i], level - 1, member);
    close_node(at, level, member);
    return done;
}

/* The same, where `other` is a tree of a lower `height`. */
static bool assign_lower(node **at, unsigned level, const node *other, unsigned height, bool member)
{
    if (level == height || !other || *at == (member ? FULL : NULL))
        return assign_members(at, other, level, member);
    if (!open_node(at, level))
        return false;
    const bool done = assign_lower(&(*at)->child[0], level - 1, other, height, member);
    close_node(at, level, member);
    return done;
}

/* Branches that *at lacks are moved over, not copied. */
static void absorb(node **at, node *other, unsigned level)
{
    if (!other || *at == FULL) {
        release(other, level);
    } else if (!*at || other == FULL) {
        release(*at, level);
        *at = other;
    } else {
        if (level == 0)
            assign_bits((*at)->bits, other->bits, true);
        for (unsigned i = 0; level > 0 && i < FAN; i++)
            absorb(&(*at)->child[i], other->child[i], level - 1);
        free(other);
        close_node(at, level, true);
    }
}

static bool add_leaf(node **at, unsigned level, uint64_t page, const node *leaf)
{
    if (level == 0 || *at == FULL)
        return assign_members(at, leaf, level, true);
    if (!open_node(at, level))
        return false;
    const bool done =
        add_leaf(&(*at)->child[page >> (6 * (level - 1)) & 63], level - 1, page, leaf);
    close_node(at, level, true);
    return done;
}

void lk_byte_set_clear(lk_byte_set *set)
{
    release(set->root, set->height);
    *set = (lk_byte_set){0};
}

bool lk_byte_set_is_empty(const lk_byte_set *set)
{
    return !set->root;
}

static bool assign_range(lk_byte_set *set, uint64_t offset, uint64_t size, bool member)
{
    if (size == 0 || offset >= LK_BYTE_SET_LIMIT)
        return true;
    const uint64_t end = size < LK_BYTE_SET_LIMIT - offset ? offset + size : LK_BYTE_SET_LIMIT;
    if (!member)
        return offset >= reach(set) ||
               assign(&set->root, set->height, offset, end < reach(set) ? end : reach(set), false);
    return grow(set, end) && assign(&set->root, set->height, offset, end, true);
}

bool lk_byte_set_add(lk_byte_set *set, uint64_t offset, uint64_t size)
{
    return assign_range(set, offset, size, true);
}

bool lk_byte_set_remove(lk_byte_set *set, uint64_t offset, uint64_t size)
{
    return assign_range(set, offset, size, false);
}

bool lk_byte_set_unite(lk_byte_set *set, const lk_byte_set *other)
{
    return set == other || !other->root ||
           (grow(set, reach(other)) &&
            assign_lower(&set->root, set->height, other->root, other->height, true));
}

bool lk_byte_set_absorb(lk_byte_set *set, lk_byte_set *other)
{
    if (!grow(set, reach(other)) || !grow(other, reach(set)))
        return false;
    absorb(&set->root, other->root, set->height);
    *other = (lk_byte_set){0};
    return true;
}

bool lk_byte_set_subtract(lk_byte_set *set, const lk_byte_set *other)
{
    if (set == other)
        lk_byte_set_clear(set);
    const unsigned height = set->height < other->height ? set->height : other->height;
    return assign_lower(&set->root, set->height, lowest_part(other, height), height, false);
}

LK_WIDEST_VECTORS static const node *as_leaf(const uint64_t bits[LK_PAGE_WORDS])
{
    uint64_t any = 0, all = UINT64_MAX;
    for (unsigned i = 0; i < FAN; i++) {
        any |= bits[i];
        all &= bits[i];
    }
    return all == UINT64_MAX ? FULL : any ? (const node *)bits : NULL;
}

bool lk_byte_set_add_page(lk_byte_set *set, uint64_t page, const uint64_t bits[LK_PAGE_WORDS])
{
    const node *leaf = as_leaf(bits);
    return !leaf ||
           (grow(set, (page + 1) * LK_PAGE_BYTES) && add_leaf(&set->root, set->height, page, leaf));
}

bool lk_byte_set_copy(lk_byte_set *to, uint64_t to_offset, const lk_byte_set *from,
                      uint64_t from_offset, uint64_t size)
{
    const uint64_t end = from_offset + size;
    if (lk_byte_set_find(from, from_offset, end, false) == end)
        return lk_byte_set_add(to, to_offset, size);
    lk_byte_set moved = {0};
    bool done = true;
    for (uint64_t at = lk_byte_set_next(from, from_offset, true); done && at < end;) {
        const uint64_t gap = lk_byte_set_next(from, at, false);
        done = lk_byte_set_add(&moved, at - from_offset + to_offset, (gap < end ? gap : end) - at);
        at = lk_byte_set_next(from, gap, true);
    }
    done = done && lk_byte_set_remove(to, to_offset, size) && lk_byte_set_unite(to, &moved);
    lk_byte_set_clear(&moved);
    return done;
}

static uint64_t word_of(const node *leaf, uint64_t i)
{
    return leaf == FULL ? UINT64_MAX : leaf ? leaf->bits[i] : 0;
}

LK_WIDEST_VECTORS static bool leaves_meet(const node *at, const node *within, bool member)
{
    const uint64_t flip = member ? 0 : UINT64_MAX;
    uint64_t common = 0;
    for (unsigned i = 0; i < FAN; i++)
        common |= (at->bits[i] ^ flip) & within->bits[i];
    return common;
}

/* The first offset from `from` on that is in `within` and whose membership of `at` is `member`. One
 * from `end` on may be missed. */
static uint64_t search(const node *at, const node *within, unsigned level, uint64_t from,
                       uint64_t end, bool member)
{
    if (!within || at == (member ? NULL : FULL))
        return LK_BYTE_SET_LIMIT;
    if (within == FULL && at == (member ? FULL : NULL))
        return from;
    if (level == 0 && at && at != FULL && within != FULL && !leaves_meet(at, within, member))
        return LK_BYTE_SET_LIMIT;
    const uint64_t step = branch_bytes(level);
    for (uint64_t i = from / step, start = from % step; i < FAN; i++, start = 0) {
        if (!start && within != FULL)
            i = skip(within, i, 0);
        else if (!start)
            i = skip(at, i, member ? 0 : level > 0 ? (uintptr_t)FULL : UINT64_MAX);
        if (i == FAN || i * step >= end)
            break;
        if (level > 0) {
            const uint64_t found = search(child_of(at, i), child_of(within, i), level - 1, start,
                                          end - i * step, member);
            if (found != LK_BYTE_SET_LIMIT)
                return i * step + found;
            continue;
        }
        const uint64_t word = (member ? word_of(at, i) : ~word_of(at, i)) & word_of(within, i);
        if (word >> start)
            return i * step + start + (uint64_t)__builtin_ctzll(word >> start);
    }
    return LK_BYTE_SET_LIMIT;
}

uint64_t lk_byte_set_find(const lk_byte_set *set, uint64_t from, uint64_t end, bool member)
{
    uint64_t found = member ? end : from;
    if (from < reach(set)) {
        const uint64_t word = set->height ? 0 : word_of(set->root, from / 64),
                       rest = set->height ? 0 : (member ? word : ~word) >> from % 64;
        found = rest ? from + (uint64_t)__builtin_ctzll(rest)
                     : search(set->root, FULL, set->height, from, end, member);
        found = found == LK_BYTE_SET_LIMIT && !member ? reach(set) : found;
    }
    return found < end ? found : end;
}

bool lk_byte_set_first_common(const lk_byte_set *a, const lk_byte_set *b, uint64_t *offset)
{
    const unsigned height = a->height < b->height ? a->height : b->height;
    *offset =
        search(lowest_part(a, height), lowest_part(b, height), height, 0, LK_BYTE_SET_LIMIT, true);
    return *offset != LK_BYTE_SET_LIMIT;
}

bool lk_byte_set_holds(const lk_byte_set *set, const lk_byte_set *part)
{
    const unsigned height = set->height < part->height ? set->height : part->height;
    return search(lowest_part(set, height), lowest_part(part, height), height, 0, LK_BYTE_SET_LIMIT,
                  false) == LK_BYTE_SET_LIMIT &&
           lk_byte_set_next(part, reach(set), true) == LK_BYTE_SET_LIMIT;
}

static uint64_t count(const node *at, unsigned level)
{
    if (!at || at == FULL)
        return at ? FAN * branch_bytes(level) : 0;
    uint64_t total = 0;
    for (unsigned i = 0; i < FAN; i++)
        total += level > 0 ? count(at->child[i], level - 1)
                           : (uint64_t)__builtin_popcountll(at->bits[i]);
    return total;
}

uint64_t lk_byte_set_count(const lk_byte_set *set)
{
    return count(set->root, set->height);
}

const uint64_t *lk_byte_set_page(const lk_byte_set *set, uint64_t page)
{
    const node *at = page >> (6 * set->height) ? NULL : set->root;
    for (unsigned level = set->height; level > 0; level--)
        at = child_of(at, page >> (6 * (level - 1)) & 63);
    return at == FULL ? NULL : at ? at->bits : empty_leaf.bits;
}

uint64_t *lk_byte_set_make_page(lk_byte_set *set, uint64_t page, lk_byte_node **hand)
{
    if (!grow(set, (page + 1) * LK_PAGE_BYTES))
        return NULL;
    node **at = &set->root;
    for (unsigned level = set->height; *at != FULL; level--) {
        node *spare = level == 0 && !*at && hand ? lk_take_leaf(hand) : NULL;
        if (spare)
            *at = memset(spare, 0, sizeof *spare);
        if (!open_node(at, level))
            return NULL;
        if (level == 0)
            break;
        at = &(*at)->child[page >> (6 * (level - 1)) & 63];
    }
    return (*at)->bits;
}

static void tidy(node **at, unsigned level)
{
    if (!*at || *at == FULL)
        return;
    for (uint64_t i = level > 0 ? skip(*at, 0, 0) : FAN; i < FAN; i = skip(*at, i + 1, 0))
        tidy(&(*at)->child[i], level - 1);
    close_node(at, level, true);
}

void lk_byte_set_tidy(lk_byte_set *set)
{
    tidy(&set->root, set->height);
}
