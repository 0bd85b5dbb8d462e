/* A stencil's sets have a leaf for every page, launch after launch. Freeing those one by one would
 * be most of what a launch does on a single host thread, so they are kept, a branch at a time. */
#pragma once

#include "ptx/shadow/byte_set.h"

/* Takes a node from just above the leaves, and them. Each of its children is a leaf or NULL. */
void lk_spare_branch(lk_byte_node *branch);

/* An undefined leaf, which free() also takes; or NULL without memory. `*hand` holds more for the
 * next calls. It starts as NULL, and is at last given to lk_spare_branch if it is not. */
lk_byte_node *lk_take_leaf(lk_byte_node **hand);
