#include "ptx/shadow/spare_leaves.h"

#include "ptx/shadow/vectors.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { MOST_BRANCHES = 1024 /* 32 MiB */, LEAST_LEAVES = 8, FAN = LK_PAGE_WORDS, AHEAD = 2 };

/* Nobody waits for it, so a fork cannot leave a child stuck. */
static atomic_flag is_busy = ATOMIC_FLAG_INIT;
static lk_byte_node *branches[MOST_BRANCHES]; /* their leaves come first */
static unsigned branch_count;

void lk_spare_branch(lk_byte_node *branch)
{
    unsigned count = 0;
    for (unsigned i = 0; i < FAN; i++) {
        lk_byte_node *leaf = branch->child[i];
        branch->child[i] = NULL;
        if (leaf)
            branch->child[count++] = leaf;
    }
    if (count >= LEAST_LEAVES && !atomic_flag_test_and_set(&is_busy)) {
        const bool fits = branch_count < MOST_BRANCHES;
        if (fits)
            branches[branch_count++] = branch;
        atomic_flag_clear(&is_busy);
        if (fits)
            return;
    }
    while (count > 0)
        free(branch->child[--count]);
    free(branch);
}

lk_byte_node *lk_take_leaf(lk_byte_node **hand)
{
    if (!*hand && !atomic_flag_test_and_set(&is_busy)) {
        *hand = branch_count > 0 ? branches[--branch_count] : NULL;
        atomic_flag_clear(&is_busy);
    }
    lk_byte_node *branch = *hand;
    if (!branch)
        return malloc(sizeof *branch);
    unsigned last = 0;
    for (unsigned step = FAN / 2; step > 0; step /= 2)
        last += branch->child[last + step] ? step : 0;
    lk_byte_node *leaf = branch->child[last];
    branch->child[last] = NULL;
    for (size_t at = 0; last >= AHEAD && at < sizeof *leaf; at += LINE_BYTES)
        __builtin_prefetch((const char *)branch->child[last - AHEAD] + at, 1);
    *hand = leaf ? branch : NULL;
    return leaf ? leaf : branch;
}
