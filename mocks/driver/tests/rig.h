/* What the driver's tests start from: a fresh mock and context, small kernels and two buffers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>
#include <cuda.h>
#include <lockstep/assert.h>

#define OK(call) assert_int_equal(call, CUDA_SUCCESS)

enum { WORDS = 64, BYTES = 4 * WORDS };

extern const lk_mock *mock;

/* `a` and `b` are buffers 1 and 2, zeroed. The streams are numbered 1 to 4 in this order. */
extern struct rig {
    CUcontext context;
    CUmodule module;
    CUdeviceptr a, b;
    CUstream one, two; /* non-blocking */
    CUstream blocking, other_blocking;
    CUevent event;
} rig;

/* Starts afresh with these options, quietly and with an empty record. */
void rig_start(lk_mock_options options);
int rig_set_up(void **state);
int rig_tear_down(void **state);

#define RIG_TEST(name) cmocka_unit_test_setup_teardown(name, rig_set_up, rig_tear_down)

CUfunction kernel(const char *name);

/* Thread i of `count` deals with word i: "put" stores `value`, "get" only loads, "add" does both,
 * and "count" adds atomically. */
CUresult launch(const char *name, CUstream stream, CUdeviceptr words, unsigned count,
                uint32_t value);

/* The word at a device address, once all work has finished. */
uint32_t word_at(CUdeviceptr address);

size_t finding_count(void);

/* A host function that returns once the atomic_bool is set. */
void wait_for(void *flag);
