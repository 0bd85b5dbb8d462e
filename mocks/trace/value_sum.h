/* The checksums of a trace. They are stored in golden files, and so never change. */
#pragma once

#include "trace/values.h"

typedef struct {
    uint64_t stored, changed; /* sums over words, so that stretches may be cut anywhere */
    uint64_t begin, end;      /* of the words that count; both 0 if there are none */
} lk_value_sum;

void lk_value_sum_add(lk_value_sum *sum, const lk_value_source *source,
                      const lk_value_stretch *stretch);

/* One buffer's share of a launch's checksum. */
uint64_t lk_value_sum_of_buffer(const char *name, uint64_t sum);

/* Replaces each aligned address in the bytes by what stands for it in a checksum. */
void lk_value_replace_addresses(const lk_value_source *source, void *bytes, uint64_t size);
