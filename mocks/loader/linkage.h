/* How a program is linked to CUDA, as far as its file tells. */
#pragma once

#include <lockstep/file.h>

#include <stdbool.h>

typedef struct {
    lk_path path;
    char runtime[32]; /* the libcudart that it needs, or "" */
    bool has_kernels; /* it holds code from nvcc */
    bool has_rpath;   /* its own search path comes before LD_LIBRARY_PATH */
} lk_linkage;

/* Looks `program` up as a shell would. It learns nothing of a script or of a file that cannot be
 * read. */
lk_linkage lk_linkage_of(const char *program);
