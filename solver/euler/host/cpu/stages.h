/* The host's stages, each for one patch. */
#pragma once

#include "kernels/geometry.h"

#include <lockstep/euler_batch.h>

typedef struct {
    euler_geometry geometry;
    int dims;
    lk_euler_patch patch;
    const void *input;
    void *scratch, *output, *eigenvalue;
    const void *physics; /* from euler_stages */
} euler_task;

typedef void euler_stage(const euler_task *task);

typedef struct euler_stages {
    euler_stage *staged[3]; /* input to scratch, both to output, output to eigenvalue */
    euler_stage *volumewise;
    int scratch_values[2]; /* of a volume, in 2D and in 3D */
    const void *physics;   /* the callbacks; passed at run time so that they cannot be inlined */
} euler_stages;

/* Indexed by lk_euler_engine. */
extern const euler_stages lk_euler_stages_fp32[2], lk_euler_stages_fp64[2];
