/* Poison marks unwritten bytes in memory that the host can change unseen. It repeats every four
 * bytes of the address, and is a NaN both as a float and as a double. Only a whole aligned word
 * counts as poison, and not where its neighbours show that data could have that value. */
#pragma once

#include "ptx/shadow/byte_set.h"

#include <stddef.h>

#define LK_POISON_WORD UINT32_C(0xfffbade7)

void lk_poison_fill(void *bytes, size_t size);

/* `bytes` are a copy of the `size` bytes from `offset` on of a region. Poisons those that are not
 * in `written`. */
void lk_poison_unwritten(void *bytes, const lk_byte_set *written, uint64_t offset, uint64_t size);

/* The first byte of the first word of poison at or after `from`, or `size` if there is none. */
uint64_t lk_poison_find(const void *bytes, uint64_t from, uint64_t size);

/* Where the run of poison ends that lk_poison_find found at `at`. */
uint64_t lk_poison_end(const void *bytes, uint64_t at, uint64_t size);
