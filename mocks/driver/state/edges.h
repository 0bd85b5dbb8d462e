/* The ends of registered memory cannot always be protected, since their pages hold other data. A
 * copy of them at least shows what the host has written there. */
#pragma once

#include "driver/state/buffer.h"

/* Keeps the bytes before offset `begin` and from `end` on, unless it has a copy. */
void lk_edges_keep(lk_buffer *buffer, uint64_t begin, uint64_t end);

/* Reports a changed byte that meets one of the obstacles, and forgets the copy. */
void lk_edges_check(lk_buffer *buffer, lk_search obstacles);

void lk_edges_forget(lk_buffer *buffer);
