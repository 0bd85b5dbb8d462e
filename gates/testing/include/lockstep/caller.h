/* Works with the CUDA contexts, memory and streams of the calling program, whichever library has
 * made them, on a GPU or on the mock. */
#ifndef LOCKSTEP_CALLER_H
#define LOCKSTEP_CALLER_H

#include <lockstep/bench.h>
#include <lockstep/tensor.h>

LK_BEGIN_API

/* LK_ERR_UNAVAILABLE, with the reason, unless the process has a real GPU. Loads its driver. */
lk_status lk_caller_find_gpu(lk_error *err);

/* An lk_download, which first waits for all the work of the memory's context. Recordings do not see
 * it. */
lk_status lk_caller_download(void *host, uint64_t address, size_t width, size_t rows, size_t pitch,
                             lk_error *err);

/* Does what `lockstep bench --out FOLDER` does, for a plan whose work goes to `stream`, a CUstream
 * of the context that its callbacks leave current. The verdict is in FOLDER/result.json. */
lk_status lk_caller_bench(const lk_bench_plan *plan, void *stream, const char *folder,
                          lk_error *err);

LK_END_API

#endif
