/* The scalar solver's kernels, as one module. */
#include "flow.cuh"
#include "geometry.cuh"
#include "krylov.cuh"
#include "multigrid.cuh"
#include "transport.cuh"
