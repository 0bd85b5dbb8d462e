/* A batch of finite-volume patches for the Euler equations: what every kernel reads and writes. */
#ifndef LOCKSTEP_EULER_BATCH_H
#define LOCKSTEP_EULER_BATCH_H

#include <lockstep/array.h>

#include <stdint.h>

LK_BEGIN_API

/* One patch, halo included, holds at most LK_EULER_MAX_VALUES values. */
enum { LK_EULER_MAX_VALUES = 1 << 30, LK_EULER_MAX_PATCHES = 1 << 30 };

/* The order of indices, slowest first. There is no z in 2D. */
typedef enum {
    LK_EULER_AOS, /* patch, z, y, x, unknown */
    LK_EULER_SOA  /* unknown, patch, z, y, x */
} lk_euler_layout;

/* A volume holds density, `dims` momenta, total energy, and then the auxiliary values. */
typedef struct {
    int dims;       /* 2 or 3 */
    int patch_size; /* volumes along each axis, without the halo */
    int aux;        /* values that an update copies unchanged */
    lk_dtype dtype; /* LK_FLOAT32 or LK_FLOAT64 */
} lk_euler_shape;

typedef struct {
    double dt;
    double size; /* the length of the patch's edge */
} lk_euler_patch;

typedef struct {
    lk_euler_shape shape;
    lk_euler_layout layout;
    size_t count;
    size_t first; /* the number of patch 0 in a larger set, for seeding and messages; initially 0 */
    lk_euler_patch *patches;
    lk_array *input;       /* with a halo of one volume, whose edges and corners have no effect */
    lk_array *output;      /* without halo */
    lk_array *eigenvalues; /* the largest of each updated patch; infinite if a volume is bad */
    lk_arrays arrays;      /* owns those three */
} lk_euler_batch;

/* LK_ERR_ARGUMENT, naming the field, unless batches of this shape can exist. */
lk_status lk_euler_shape_check(lk_euler_shape shape, lk_error *err);

/* The volumes of one patch that has `halo` (0 or 1) more on every side. */
size_t lk_euler_volumes(lk_euler_shape shape, int halo);

/* The bytes of input and output of one patch. */
size_t lk_euler_patch_bytes(lk_euler_shape shape);

/* Every value starts as NaN, and every dt and size as 0. */
lk_status lk_euler_batch_create(lk_euler_shape shape, lk_euler_layout layout, size_t count,
                                lk_euler_batch **out, lk_error *err);

/* Accepts NULL. */
void lk_euler_batch_destroy(lk_euler_batch *batch);

/* Fills the input with rough random gas, and gives each patch its own size and dt. Patch number
 * `first + i` gets the same values in any batch, layout or machine. A `cfl` of at most 1 keeps
 * density and pressure positive. */
void lk_euler_batch_seed(lk_euler_batch *batch, uint64_t seed, double cfl);

/* Sets the output and the eigenvalues to NaN. */
void lk_euler_batch_clear(lk_euler_batch *batch);

/* The flat index in the batch's input or output. `volume` counts through one patch, x fastest. */
size_t lk_euler_index(const lk_euler_batch *batch, const lk_array *array, size_t patch,
                      size_t volume, int unknown);

/* A value of an FP32 or FP64 array. */
double lk_euler_get(const lk_array *array, size_t index);
void lk_euler_set(lk_array *array, size_t index, double value);

/* Writes "patch 7, volume (1, 0, 3), energy" for a flat index into the output, or "patch 7,
 * eigenvalue" for one into the eigenvalues. */
void lk_euler_place(const lk_euler_batch *batch, const lk_array *array, size_t index, char *text,
                    size_t size);

/* LK_OK if every eigenvalue is finite. Otherwise LK_ERR_CHECK, with the patch, the volume and the
 * density or pressure that is not positive: in the input if it is there, else in the output.
 * Volumes are (x, y, z) from 0, so the halo is at -1 and at the patch size. */
lk_status lk_euler_batch_health(const lk_euler_batch *batch, lk_error *err);

/* ---- A periodic box tiled with equal patches ---- */

typedef struct {
    lk_euler_shape shape;
    int tiles[3];         /* patches along x, y and z; the last is 1 in 2D */
    lk_euler_patch patch; /* dt and size of each */
} lk_euler_grid;

/* Checks the grid and adds its state to `set`: the array "state", [z, y, x, unknown], all NaN.
 * If `start` is given, it must have that shape and type, and is copied. */
lk_status lk_euler_grid_state(const lk_euler_grid *grid, const lk_array *start, lk_arrays *set,
                              lk_array **out, lk_error *err);

/* Adds what a stepper of the grid shows to `set`: a copy of `state`, and "eigenvalue". */
lk_status lk_euler_grid_read(const lk_euler_grid *grid, const lk_array *state, double eigenvalue,
                             lk_arrays *set, lk_error *err);

LK_END_API
#endif
