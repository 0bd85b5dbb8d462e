#define LK_EULER_SINGLE
#include "kernels.cuh"
