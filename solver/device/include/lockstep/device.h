/* What the solvers use of a CUDA device: one context, one stream, and what was made on them.
 *
 * The driver is whatever dlopen("libcuda.so.1") gives. A device owns every module, buffer and graph
 * made through it and releases each once, at the latest when it is closed. All work goes to its one
 * non-blocking stream, in the order of the calls. Use a device from one thread at a time. */
#ifndef LOCKSTEP_DEVICE_H
#define LOCKSTEP_DEVICE_H

#include <lockstep/status.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

LK_BEGIN_API

typedef struct lk_device lk_device;
typedef uint64_t lk_device_ptr;

typedef struct {
    char name[128];
    int ordinal, device_count;
    int driver_version; /* 13000 for CUDA 13.0 */
    int major, minor, multiprocessors;
    size_t memory_bytes;
    int compute_mode;        /* 0 if several processes may use it at once */
    const char *driver_file; /* as the loader found it */
    size_t cache_bytes;      /* of the second level */
} lk_device_info;

/* Loads the driver for good and describes a device, without the cost of a context. */
lk_status lk_device_query(int ordinal, lk_device_info *info, lk_error *err);

/* Opens device `ordinal`. LK_ERR_UNAVAILABLE if there is no driver or no such device. */
lk_status lk_device_open(int ordinal, lk_device **out, lk_error *err);

/* The same context and stream, with modules, buffers and graphs of its own, for something that
 * must not outlive `device`. Closing the share releases only those. Allocated bytes, launches and
 * kernel times are counted for a device and its shares together. */
lk_status lk_device_share(lk_device *device, lk_device **out, lk_error *err);

/* Until the next call, this thread's lk_device_open of that ordinal gives a share of `device`, so
 * that one can time a solver that opens its own. NULL ends the loan. */
void lk_device_lend(lk_device *device);

/* Waits for the stream and releases everything. Accepts NULL. */
void lk_device_close(lk_device *device);

const lk_device_info *lk_device_describe(const lk_device *device);

/* Waits until the stream is idle. A fault in a kernel is reported here. */
lk_status lk_device_sync(lk_device *device, lk_error *err);

/* Has the driver call `function` on a thread of its own when the stream gets this far. */
lk_status lk_device_callback(lk_device *device, void (*function)(void *), void *data,
                             lk_error *err);

/* Starts or stops the range that a CUDA profiler records. */
lk_status lk_device_profiler(lk_device *device, bool on, lk_error *err);

/* ---- Memory ---- */

typedef enum {
    LK_MEMORY_DEVICE,
    LK_MEMORY_MANAGED, /* the host may use the address too, while the stream is idle */
    LK_MEMORY_PINNED   /* page-locked host memory; the address is a host pointer */
} lk_memory_kind;

/* Refuses an empty buffer. */
lk_status lk_device_alloc(lk_device *device, lk_memory_kind kind, size_t bytes, lk_device_ptr *out,
                          lk_error *err);

/* Waits for the stream, frees `*buffer` and zeroes it. Accepts a zero buffer. */
void lk_device_free(lk_device *device, lk_device_ptr *buffer);

/* Bytes now allocated through this device, without pinned host memory. */
size_t lk_device_allocated(const lk_device *device);

/* LK_ERR_MEMORY, with both figures, if the device has fewer than `bytes` free for `what`. */
lk_status lk_device_require(lk_device *device, size_t bytes, const char *what, lk_error *err);

/* Pageable `host` memory may be reused at once; pinned memory only when the stream has passed. */
lk_status lk_device_upload(lk_device *device, lk_device_ptr to, const void *host, size_t bytes,
                           lk_error *err);

/* Allocates device memory and uploads to it. For zero bytes, gives a zero buffer and no call. */
lk_status lk_device_alloc_from(lk_device *device, const void *host, size_t bytes,
                               lk_device_ptr *out, lk_error *err);

/* Returns when the bytes have arrived. */
lk_status lk_device_download(lk_device *device, void *host, lk_device_ptr from, size_t bytes,
                             lk_error *err);

lk_status lk_device_copy(lk_device *device, lk_device_ptr to, lk_device_ptr from, size_t bytes,
                         lk_error *err);

/* Sets every byte to `value`: 0xff makes NaNs. */
lk_status lk_device_fill(lk_device *device, lk_device_ptr to, uint8_t value, size_t bytes,
                         lk_error *err);

/* ---- Kernels ---- */

typedef struct {
    void *handle;
} lk_module;

typedef struct {
    void *handle;
    char name[64];
} lk_kernel;

/* A zero in grid or block counts as one. */
typedef struct {
    unsigned grid[3], block[3];
    unsigned shared_bytes;
    bool cooperative; /* all blocks are resident at once, so they may wait for each other */
} lk_launch_shape;

/* A row of blocks of `block` threads that has at least `threads` threads. */
lk_launch_shape lk_launch_over(size_t threads, unsigned block);

/* `image` is a fatbin, a cubin or PTX text, and stays unchanged while the device is open: loading
 * the same address again gives the same module. */
lk_status lk_device_load(lk_device *device, const void *image, lk_module *out, lk_error *err);

/* Finds the kernel with the formatted name. */
lk_status lk_device_kernel(lk_device *device, lk_module module, lk_kernel *out, lk_error *err,
                           const char *format, ...) LK_PRINTF(5, 6);

/* Uploads to a __constant__ or __device__ variable of exactly `bytes` bytes. */
lk_status lk_device_upload_symbol(lk_device *device, lk_module module, const char *name,
                                  const void *host, size_t bytes, lk_error *err);

/* Lets `kernel` be launched with more than 48 KiB of dynamic shared memory. */
lk_status lk_device_allow_shared(lk_device *device, const lk_kernel *kernel, unsigned bytes,
                                 lk_error *err);

/* How many blocks of this shape the whole device runs at once. */
lk_status lk_device_resident_blocks(lk_device *device, const lk_kernel *kernel,
                                    lk_launch_shape shape, unsigned *blocks, lk_error *err);

/* `args` points to each of the kernel's arguments in turn. */
lk_status lk_device_launch(lk_device *device, const lk_kernel *kernel, lk_launch_shape shape,
                           void **args, lk_error *err);

/* ---- Graphs ---- */

/* Start from {0}. */
typedef struct {
    void *executable;
} lk_graph;

/* Runs the work that `enqueue` puts on the stream. The first call records it in `graph`, and later
 * calls replay that without calling `enqueue`, which must therefore do the same every time, change
 * nothing on the host, and neither wait nor allocate. While kernels are timed, it is called
 * directly. */
lk_status lk_device_replay(lk_device *device, lk_graph *graph,
                           lk_status (*enqueue)(void *data, lk_error *err), void *data,
                           lk_error *err);

/* ---- Time on the device ---- */

/* A point in the stream. Start from {0}; the device owns it from its first use. */
typedef struct {
    void *handle;
} lk_mark;

lk_status lk_device_mark(lk_device *device, lk_mark *mark, lk_error *err);

/* A mark that only lk_device_wait may be given, which costs the stream less. */
lk_status lk_device_signal(lk_device *device, lk_mark *mark, lk_error *err);

/* Waits until the stream has passed the mark. */
lk_status lk_device_wait(lk_device *device, lk_mark mark, lk_error *err);

/* The time between two marks that the stream has passed. */
lk_status lk_device_elapsed(lk_device *device, lk_mark from, lk_mark to, double *seconds,
                            lk_error *err);

typedef struct {
    char name[64];
    uint64_t launches;
    double seconds;
} lk_kernel_time;

/* While this is on, each launch stands between two events. That slows the run as a whole. */
void lk_device_time_kernels(lk_device *device, bool on);

/* Waits for the stream and gives the totals so far, valid until the next call on this device. */
lk_status lk_device_kernel_times(lk_device *device, const lk_kernel_time **rows, size_t *count,
                                 lk_error *err);

/* Kernels launched so far, with those inside graphs. */
uint64_t lk_device_launches(const lk_device *device);

LK_END_API
#endif
