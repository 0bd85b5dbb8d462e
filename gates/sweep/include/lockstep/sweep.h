/* A failure sweep inside one process: runs a scenario on the mock driver again and again, with each
 * fallible CUDA call and each host allocation failing in turn, both once and from then on.
 * lockstep/faults.h does the same for another program.
 *
 * Host allocations are the calls of malloc, calloc, realloc, aligned_alloc, posix_memalign, strdup
 * and strndup in the test program and its static libraries. Linking the target lockstep_host_faults
 * (Lockstep::host_faults) routes them through the sweep, so the code under test has no test mode.
 */
#ifndef LOCKSTEP_SWEEP_H
#define LOCKSTEP_SWEEP_H

#include <lockstep/mock.h>

LK_BEGIN_API

typedef struct {
    /* Creates, uses and destroys the thing under test, releases everything on every path, and
     * returns the first failure with its message. It makes the same calls each time. It must
     * return, so it uses no CMocka assertion: LK_ERR_CHECK says that it saw something wrong itself,
     * such as a failed step that was counted, and fails the sweep. */
    lk_status (*scenario)(void *context, lk_error *err);
    void *context;
    unsigned classes; /* 1U << lk_call_class for each class to fail; 0: all. Releases never fail. */
    bool skip_host;   /* leave host allocations alone */
    bool no_exec;     /* run no kernels, which is quicker but leaves downloads without meaning */
    bool may_recover; /* success in spite of a failed call is no fault */
    bool may_retry;   /* nor is it if the scenario made that call again */
} lk_sweep;

typedef struct {
    size_t calls[LK_CALL_CLASSES]; /* CUDA calls that were failed, by class */
    size_t host_allocations;       /* likewise */
    size_t runs, recoveries;
    char summary[256]; /* the same in words */
} lk_sweep_totals;

/* The scenario must first pass with nothing failed, and allocate no empty buffer. Then at every
 * point the error must reach its caller with a message, and the strict mock must have no finding,
 * so that each buffer and handle is released exactly once; nor may a host allocation be left.
 * LK_ERR_CHECK names the first point where that is not so. Resets the mock. One sweep runs at a
 * time. `totals` may be NULL. */
lk_status lk_sweep_run(const lk_mock *mock, const lk_sweep *sweep, lk_sweep_totals *totals,
                       lk_error *err);

/* What an allocator tells the sweep. lockstep_host_faults calls these for the C library's; a C++
 * operator new or a pool of your own can do the same. Outside a sweep they do nothing. */
void lk_sweep_host_attach(void);  /* once, before the sweep: allocations are being reported */
bool lk_sweep_host_refuses(void); /* before each allocation: true if it is to fail */
void lk_sweep_host_allocated(const void *block, size_t bytes);
void lk_sweep_host_released(const void *block);

LK_END_API
#endif
