/* Runs a launch on the CPU, at the GPU's own addresses. A buffer is fetched when the kernel first
 * touches it, so it does not matter where the kernel found the pointer. */
#pragma once

#include "ptx/launch.h"
#include "recorder/work.h"

typedef struct {
    const lk_gpu_launch *launch;
    uint64_t serial;
    lk_gpu_buffers watched; /* with those that were fetched */
    bool is_blind;          /* the GPU's memory could not be read */
    lk_ptx_outcome
        outcome; /* of the plain run, whose bytes stay in the buffers until it is undone */
} lk_replay;

/* The GPU is idle, and has yet to run the launch. End the replay even after a failure. */
lk_status lk_replay_begin(lk_replay *replay, const lk_gpu_launch *launch, lk_error *err);
void lk_replay_end(lk_replay *replay);

/* One number for all of a buffer's latest digests. */
uint64_t lk_replay_digest(const lk_gpu_buffer *buffer);

/* Puts back the bytes that a run has changed. */
void lk_replay_undo(const lk_footprint *footprint);

typedef struct {
    uint64_t nudges;                        /* a seed, or 0 for none */
    uint64_t schedule;                      /* as in lk_ptx_launch */
    void (*prepare)(lk_ptx_launch *launch); /* optional */
    /* Optional. Sees the buffers before they are put back, if the kernel ran to its end. */
    void (*look)(void *context);
    void *context;
} lk_variant;

/* Runs it again, once the plain run has been undone. False if it did not reach its end. */
bool lk_replay_again(lk_replay *replay, const lk_variant *variant);
