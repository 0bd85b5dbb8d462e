/* Puts edge cases to whichever libcuda.so.1 it is run with and prints the answers, one a line.
 * Those of a real GPU are kept in answers.txt, and the mock must give the same. */
#pragma once

#include "conformance/harness/harness.h"

#define CUDA_ENABLE_DEPRECATED
#include <cuda.h>
#include <cudaProfiler.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* ASK prints a call's result and TELL a value. MUST is for set-up, and prints only a failure. */
#define ASK(call) PROBE(#call, probe_result(#call, call))
#define MUST(call) PROBE(#call, probe_must(#call, call))

void probe_result(const char *call, CUresult result);
void probe_must(const char *call, CUresult result);

enum { PROBE_WORDS = 1024, PROBE_BYTES = 4 * PROBE_WORDS };

/* What most groups start from: the primary context, probe_ptx, and two zeroed buffers. */
typedef struct {
    CUcontext context;
    CUmodule module;
    CUfunction add; /* add(uint32_t *words, uint32_t amount): one thread a word */
    CUdeviceptr a, b;
    CUstream blocking, stream; /* the second is non-blocking */
    CUevent event;
} probe;

extern const char probe_ptx[];

probe *probe_set_up(void);
CUfunction probe_kernel(const probe *p, const char *name);
CUresult probe_add(const probe *p, CUstream stream, CUdeviceptr words, uint32_t amount);

/* The word at a device address, once all work has finished. */
uint32_t probe_word(CUdeviceptr address);

/* A row of 64 floats. */
CUarray probe_array(void);

/* The groups. */
void probe_before_init(void);
void probe_contexts(void);
void probe_devices(void);
void probe_entry_points(void);
void probe_fork(void);
void probe_allocation(void);
void probe_host_memory(void);
void probe_pointers(void);
void probe_copies(void);
void probe_pitched_copies(void);
void probe_arrays(void);
void probe_array_waits(void);
void probe_pools(void);
void probe_modules(void);
void probe_libraries(void);
void probe_launches(void);
void probe_hopper_limits(void);
void probe_illegal_address(void);
void probe_misaligned_address(void);
void probe_foreign_address(void);
void probe_trap(void);
void probe_streams(void);
void probe_events(void);
void probe_host_functions(void);
void probe_blocking_calls(void);
void probe_returning_calls(void);
void probe_ordered_work(void);
void probe_ordered_contexts(void);
void probe_synchronous_transfers(void);
void probe_virtual_memory(void);
void probe_sharing(void);
void probe_capture(void);
void probe_capture_violations(void);
void probe_capture_modes(void);
void probe_graphs(void);
void probe_graph_updates(void);
void probe_graph_memory(void);
