/* Every kernel of the solver, compiled once for each precision. */
#include <lockstep/lbm_arithmetic.h>

#include "arguments.h"
#include "geometry.h"

#include "deep.cuh"
#include "fixup.cuh"
#include "single.cuh"
#include "staged.cuh"
#include "store.cuh"
