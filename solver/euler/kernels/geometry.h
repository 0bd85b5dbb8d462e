/* Where the values of a batch lie. Host loops and kernels take this by value. */
#pragma once

#include <stddef.h>

/* Distances in values. */
typedef struct {
    ptrdiff_t patch, volume, unknown;
} euler_strides;

/* How marching kernels cut up patches, or a box. Axes are x, y and the one of the march; in 2D that
 * is y, and the middle one has one cell. */
typedef struct {
    int cells[3];   /* of a patch */
    int tile[3];    /* the last tile on an axis may be smaller */
    int tiles[2];   /* across a patch */
    int group;      /* tiles that a block takes side by side */
    unsigned count; /* tiles across all patches */
} euler_tiling;

typedef struct {
    euler_strides input, output, scratch;
    int patch_size;
    int aux;
    euler_tiling tiling;
} euler_geometry;

enum {
    EULER_DERIVED_VALUES = 3,  /* the members of lk_euler_derived */
    EULER_MARCH_THREADS = 256, /* the most in a marching block */
    EULER_CLOCKS = 3, /* a launch over a box reads one, writes the next and clears the third */
    EULER_BLOCK_THREADS = 128 /* the most that a kernel with one thread a volume is given */
};

/* The halo cells in a slice of a tile. */
#define EULER_RING(dims, width, height) ((dims) == 3 ? 2 * ((width) + (height)) : 2)

/* The patch-wise kernels for patches of one size with no auxiliary values, which have their strides
 * as constants: X(dims, patch size, volumes a thread, blocks a multiprocessor). */
#define EULER_TILES(X) X(2, 16, 2, 6) X(3, 4, 1, 12) X(3, 6, 2, 5) X(3, 8, 4, 3)

/* A tile keeps five slots a volume in 2D too: an odd stride meets no bank twice. */
#define EULER_TILE_SLOTS 5
#define EULER_POWER(base, dims) ((base) * (base) * ((dims) == 3 ? (base) : 1))
#define EULER_TILE_THREADS(dims, edge, run) ((EULER_POWER(edge, dims) / (run) + 31) / 32 * 32)
#define EULER_TILE_VALUES(dims, edge)                                                              \
    (EULER_POWER((edge) + 2, dims) * (EULER_TILE_SLOTS + EULER_DERIVED_VALUES))
