/* Where the values of a batch lie. Host loops and kernels take this by value. */
#pragma once

#include <stddef.h>

/* Distances in values. */
typedef struct {
    ptrdiff_t patch, volume, unknown;
} euler_strides;

typedef struct {
    euler_strides input, output, scratch;
    int patch_size;
    int aux;
} euler_geometry;

enum {
    EULER_DERIVED_VALUES = 3, /* the members of lk_euler_derived */
    EULER_BLOCK_THREADS = 128 /* the most that a kernel with one thread a volume is given */
};

/* The patch-wise kernels as X(dims, edge of a tile, exact, volumes a thread, blocks a
 * multiprocessor). An exact kernel takes only patches of one whole tile with no auxiliary values,
 * and so has its strides as constants. Each dimension has one other, which takes any patch. */
#define EULER_TILES(X)                                                                             \
    X(2, 8, 1, 1, 16)                                                                              \
    X(2, 16, 1, 2, 6)                                                                              \
    X(2, 16, 0, 2, 5)                                                                              \
    X(3, 4, 1, 1, 12)                                                                              \
    X(3, 6, 1, 2, 5)                                                                               \
    X(3, 8, 1, 4, 3)                                                                               \
    X(3, 8, 0, 4, 3)

/* A tile keeps five slots a volume in 2D too: an odd stride meets no bank twice. */
#define EULER_TILE_SLOTS 5
#define EULER_POWER(base, dims) ((base) * (base) * ((dims) == 3 ? (base) : 1))
#define EULER_TILE_THREADS(dims, edge, run) ((EULER_POWER(edge, dims) / (run) + 31) / 32 * 32)
#define EULER_TILE_VALUES(dims, edge)                                                              \
    (EULER_POWER((edge) + 2, dims) * (EULER_TILE_SLOTS + EULER_DERIVED_VALUES))
