/* The reductions of NCCL, on arrays of a cudaDataType. Integers wrap around. */
#pragma once

#include <stddef.h>

/* sum = sum op part. For an average that is their sum. */
void lk_reduce(void *sum, const void *part, size_t count, int type, int op);

void lk_divide(void *sum, size_t count, int type, int divisor);
