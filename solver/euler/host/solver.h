/* The solver's insides. The gates alter `device.schedule` for their negative controls. */
#pragma once

#include "kernels/geometry.h"

#include <lockstep/euler.h>

typedef struct {
    const struct euler_stages *stages;
    void *scratch; /* one slot a patch if batched, one a thread if patch-wise */
    int threads;
} euler_host;

/* Kernels take these buffers, in this order, after the geometry. */
enum { EULER_PATCHES, EULER_INPUT, EULER_SCRATCH, EULER_OUTPUT, EULER_EIGENVALUES, EULER_BUFFERS };

typedef struct {
    lk_device_ptr address;
    size_t bytes;
    void *host; /* its counterpart in the batch; NULL for scratch */
} euler_buffer;

typedef struct {
    lk_kernel kernel;
    lk_launch_shape shape;
} euler_launch;

typedef struct {
    bool zero_eigenvalues; /* first, for a kernel that only raises them */
    size_t count;
    euler_launch launches[3];
} euler_schedule;

typedef struct {
    lk_device *handle;
    euler_buffer buffers[EULER_BUFFERS];
    euler_schedule schedule;
    lk_mark start, stop;
} euler_device;

struct lk_euler {
    lk_euler_variant variant;
    lk_euler_batch *batch;
    euler_geometry geometry;
    enum { EULER_EMPTY, EULER_LOADED, EULER_UPDATED } phase;
    euler_host host;
    euler_device device;
};

/* Scratch keeps each patch together; the layout orders the `values` of its haloed volumes. */
euler_strides lk_euler_scratch_strides(const lk_euler_batch *batch, int values);

lk_status lk_euler_host_create(lk_euler *solver, lk_error *err);
void lk_euler_host_update(const lk_euler *solver);

lk_status lk_euler_schedule(lk_euler *solver, lk_error *err);
lk_status lk_euler_device_create(lk_euler *solver, lk_error *err);
void lk_euler_device_destroy(lk_euler *solver);
lk_status lk_euler_device_load(lk_euler *solver, lk_error *err);
lk_status lk_euler_device_update(lk_euler *solver, double *compute_seconds, lk_error *err);
lk_status lk_euler_device_fetch(lk_euler *solver, lk_error *err);
