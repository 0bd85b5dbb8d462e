/* The scalar solver's kernels, as one module. */
#include "advection.cuh"
#include "diffusion.cuh"
#include "flow.cuh"
#include "geometry.cuh"
#include "krylov.cuh"
#include "multigrid.cuh"
