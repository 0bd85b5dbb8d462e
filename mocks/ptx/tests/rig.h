/* A device for tests of the executor: one module and a few buffers, with no driver round them. */
#pragma once

#include "ptx/launch.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

typedef struct {
    lk_ptx_module *module;
    lk_memory memory;
    size_t buffers_made;
    lk_ptx_launch settings; /* of the next launches, but for their kernel, shape and parameters */
    lk_ptx_outcome outcome; /* of the last launch */
    lk_error error;
} rig;

/* CMocka's set-up and teardown: `*state` is an empty rig. */
int rig_create(void **state);
int rig_destroy(void **state);
#define RIG_TEST(name) cmocka_unit_test_setup_teardown(name, rig_create, rig_destroy)

/* Replaces the module, and gives its variables their places and values. */
lk_status rig_try_load(rig *r, const void *image, size_t size);
void rig_load(rig *r, const void *image);

/* Loads `declarations` and a kernel "k" of that `body`, in which %a and %b hold its two 64-bit
 * parameters and %t the thread's number in its block. %p, %h, %r, %d, %f and %x are ten registers
 * each of type pred, b16, b32, b64, f32 and f64. */
void rig_load_body(rig *r, const char *declarations, const char *body);
void rig_load_format(rig *r, const char *declarations, const char *format, ...) LK_PRINTF(3, 4);

/* A new buffer. Unless `values` is NULL it holds those, and counts as written. */
lk_region *rig_buffer(rig *r, size_t bytes, const void *values);
lk_region *rig_zeros(rig *r, size_t bytes);

/* Launches a row of blocks. Where a count is 0, the settings give the shape. Each of `arguments` is
 * cut to the size of its parameter. */
lk_status rig_try_run(rig *r, const char *kernel, unsigned blocks, unsigned threads,
                      const uint64_t *arguments);

#define RIG_ARGUMENTS(...) ((const uint64_t[8]){__VA_ARGS__})
#define rig_run(r, kernel, blocks, threads, ...)                                                   \
    rig_expect_ok(r, rig_try_run(r, kernel, blocks, threads, RIG_ARGUMENTS(__VA_ARGS__)))

/* Each of these fails the test with what was found instead. */
void rig_expect_ok(const rig *r, lk_status status);
void rig_expect_clean(const rig *r);
const lk_ptx_finding *rig_expect_finding(const rig *r, const char *kind, const char *words);
void rig_expect_fault(const rig *r, lk_ptx_fault fault, const char *words);
void rig_expect_words(const char *text, const char *words);

typedef struct {
    bool took_fast_path, was_replayed;
    const char *finding; /* the kind of the first, or NULL */
} rig_paths;

/* Plays a scene on two new rigs: with every short cut, and with none. Unless the findings,
 * footprints and bytes of the two agree in the end, the test fails and prints `name`. */
rig_paths rig_compare_paths(lk_ptx_launch settings, void (*scene)(rig *r, const void *context),
                            const void *context, const char *name);

typedef struct {
    unsigned fast, replayed, wrong;
} rig_tally;

/* Calls `compare` with the seeds from 1 to `count`, and prints how many kernels went which way. */
rig_tally rig_compare_seeds(uint64_t count, rig_paths (*compare)(uint64_t seed));

/* A kernel for rig_load_body, and its verdict. */
typedef struct {
    const char *body;
    const char *kind, *words; /* NULL if it is correct */
} rig_case;

/* Runs each with every check and with the short cuts, on a buffer %a of zeros and an unwritten one
 * %b, both of 4096 bytes. %d8 and %d9 point to the thread's own word in them, and %r9 is its block.
 */
void rig_judge(rig *r, const char *declarations, unsigned blocks, unsigned threads,
               const rig_case *cases, size_t count);

static inline uint32_t *words_of(const lk_region *buffer)
{
    return (uint32_t *)buffer->data;
}
