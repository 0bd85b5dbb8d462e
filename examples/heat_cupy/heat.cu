/* Heat in a rod. Cells 0 and n + 1 are ghosts, which insulate its ends. */
__constant__ double weights[3];

extern "C" __global__ void fill_ghosts(double *now, int n)
{
    now[0] = now[1];
    now[n + 1] = now[n];
}

extern "C" __global__ void diffuse(const double *now, double *next, int n)
{
    const unsigned i = 1 + blockIdx.x * blockDim.x + threadIdx.x;
    if (i <= n)
        next[i] = weights[0] * now[i - 1] + weights[1] * now[i] + weights[2] * now[i + 1];
}
