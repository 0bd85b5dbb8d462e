/* What a plan of cuFFT describes. */
#pragma once

#include "libraries/common/work.h"

/* cufftType. Those of double precision have DOUBLE added. */
enum { C2C = 0x29, R2C = 0x2a, C2R = 0x2c, DOUBLE = 0x40 };
enum { INVALID_PLAN = 1, INVALID_TYPE = 3, INVALID_SIZE = 8, NO_WORKSPACE = 13 };

/* The transform needs none. A program that brings its own is asked for this many bytes, so that
 * their bounds, their lifetime and their sharing are checked. */
enum { WORK_BYTES = 256 };

/* In elements. A plan of lower rank has axes of length 1 in front. */
typedef struct {
    int64_t embed[3], stride, distance;
} lk_fft_layout;

typedef struct {
    lk_settings settings;
    bool made, advanced, brings_work_area;
    int type;
    int64_t length[3], batch;
    lk_fft_layout in, out; /* if `advanced` */
    void *work_area;
} lk_fft_plan;

struct lk_request {
    LK_REQUEST_FIELDS;
    int plan_handle, rank, direction, input_type, output_type;
    const void *lengths, *input_embed, *output_embed; /* arrays of sizes */
    void *input, *output;
    size_t *work_size;
    lk_fft_plan plan;
};

/* The task of a plan's execution. */
void lk_fft_execute(lk_task *task, lk_request *request);
