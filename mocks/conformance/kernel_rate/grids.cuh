/* Kernels that find their neighbours as the solvers of real clients do: round a period, clamped, in
 * a tile with a halo, or by dividing a flat index. */
#pragma once

#include "kernels.cuh"

constexpr int ODD_WIDTH = 1000, BOX = 62, GHOSTED = BOX + 2, SPEEDS = 9;

static_assert(ODD_WIDTH / 16 == BOX);

/* A kernel with a thread for each cell of `height` rows. */
#define PLANAR(name, height, statement)                                                            \
    KERNEL(name)                                                                                   \
    {                                                                                              \
        const int x = cell(), y = row();                                                           \
        if (x < v.width && y < (height)) {                                                         \
            statement;                                                                             \
        }                                                                                          \
    }                                                                                              \
    LOOP(name)                                                                                     \
    {                                                                                              \
        for (int y = 0; y < (height); y++) {                                                       \
            for (int x = 0; x < v.width; x++) {                                                    \
                statement;                                                                         \
            }                                                                                      \
        }                                                                                          \
    }

/* Lattice Boltzmann: each speed comes from a neighbour, and relaxes. */
template <class T> __host__ __device__ void stream_and_collide(const arrays<T> &v, int x, int y)
{
    const int height = v.n / SPEEDS / v.width, cells = height * v.width;
    const int columns[] = {x == v.width - 1 ? 0 : x + 1, x, x == 0 ? v.width - 1 : x - 1},
              rows[] = {(y + 1) % height, y, (y + height - 1) % height};
    T f[SPEEDS], mass = 0, across = 0, up = 0;
    for (int k = 0; k < SPEEDS; k++) {
        const int east = k % 3 - 1, north = k / 3 - 1;
        f[k] = v.a[k * cells + rows[k / 3] * v.width + columns[k % 3]];
        mass += f[k];
        across += static_cast<T>(east) * f[k];
        up += static_cast<T>(north) * f[k];
    }
    across /= mass;
    up /= mass;
    for (int k = 0; k < SPEEDS; k++) {
        const int east = k % 3 - 1, north = k / 3 - 1;
        const T along = 3 * (static_cast<T>(east) * across + static_cast<T>(north) * up);
        v.out[k * cells + y * v.width + x] =
            f[k] / 2 + mass / 16 * (1 + along + along * along / 2 - across * across - up * up);
    }
}

template <class T> __host__ __device__ void blur(const arrays<T> &v, int x, int y)
{
    const int last = v.n / v.width - 1, left = x > 0 ? x - 1 : 0,
              right = x < v.width - 1 ? x + 1 : v.width - 1, below = y > 0 ? y - 1 : 0,
              above = y < last ? y + 1 : last;
    v.out[y * v.width + x] = v.a[y * v.width + left] + v.a[y * v.width + right] +
                             v.a[below * v.width + x] + v.a[above * v.width + x] -
                             4 * v.a[y * v.width + x];
}

/* One colour of a Gauss-Seidel sweep. */
template <class T> __host__ __device__ void relax(const arrays<T> &v, int x, int y)
{
    const int i = y * v.width + x;
    if (x > 0 && x < v.width - 1 && y > 0 && y < v.n / v.width - 1 && (x + y) % 2 == 0)
        v.out[i] =
            (v.a[i] + v.out[i - 1] + v.out[i + 1] + v.out[i - v.width] + v.out[i + v.width]) / 4;
}

PLANAR(lattice, v.n / SPEEDS / v.width, stream_and_collide(v, x, y))
PLANAR(clamped, v.n / v.width, blur(v, x, y))
PLANAR(red_black, v.n / v.width, relax(v, x, y))

/* The inside of a box with ghost cells. The compiler turns the divisions into products. */
template <class T> __host__ __device__ void diffuse(const arrays<T> &v, int x, int y, int z)
{
    const int i = ((z + 1) * GHOSTED + y + 1) * GHOSTED + x + 1;
    v.out[i] = v.a[i - 1] + v.a[i + 1] + v.a[i - GHOSTED] + v.a[i + GHOSTED] +
               v.a[i - GHOSTED * GHOSTED] + v.a[i + GHOSTED * GHOSTED] - 6 * v.a[i];
}

constexpr __host__ __device__ int planes_of(int n)
{
    return n / (GHOSTED * GHOSTED) - 2;
}

KERNEL(ghosted_box)
{
    if (cell() < planes_of(v.n) * BOX * BOX)
        diffuse(v, cell() % BOX, cell() / BOX % BOX, cell() / (BOX * BOX));
}

LOOP(ghosted_box)
{
    for (int z = 0; z < planes_of(v.n); z++)
        for (int y = 0; y < BOX; y++)
            for (int x = 0; x < BOX; x++)
                diffuse(v, x, y, z);
}

/* The same box, by a grid of a fixed size whose threads each take many cells. */
KERNEL(strided_box)
{
    const int side = v.width / 16;
    for (int i = cell(); i < planes_of(v.n) * side * side; i += threads_in_grid())
        diffuse(v, i % side, i / side % side, i / (side * side));
}

/* Each fine cell gains the coarse one that it lies in. */
PLANAR(prolongation, v.n / v.width, v.out[y * v.width + x] += v.a[y / 2 * v.width + x / 2])

/* As stencil_2d. The threads at a tile's edges fetch its halo. */
KERNEL(tiled_stencil)
{
    __shared__ T tile[TILE + 2][TILE + 2];
    const int x = cell(), y = row(), i = y * WIDTH + x, height = v.n / WIDTH;
    const unsigned across = threadIdx.x + 1, up = threadIdx.y + 1;
    tile[up][across] = v.a[i];
    if (across == 1 && x > 0)
        tile[up][0] = v.a[i - 1];
    if (across == TILE && x < WIDTH - 1)
        tile[up][TILE + 1] = v.a[i + 1];
    if (up == 1 && y > 0)
        tile[0][across] = v.a[i - WIDTH];
    if (up == TILE && y < height - 1)
        tile[TILE + 1][across] = v.a[i + WIDTH];
    __syncthreads();
    if (x > 0 && x < WIDTH - 1 && y > 0 && y < height - 1)
        v.out[i] = tile[up][across - 1] + tile[up][across + 1] + tile[up - 1][across] +
                   tile[up + 1][across] - 4 * tile[up][across];
}

/* A thread marches along each column, as in a tridiagonal solver. */
KERNEL(columns)
{
    T carried = 0;
    for (int i = cell(); i < v.n; i += WIDTH * TILE)
        v.out[i] = carried = (v.a[i] - carried) / (2 + v.b[i]);
}

LOOP(columns)
{
    for (int i = 0; i < WIDTH * TILE; i++)
        v.out[i] = v.a[i] / (2 + v.b[i]);
    for (int i = WIDTH * TILE; i < v.n; i++)
        v.out[i] = (v.a[i] - v.out[i - WIDTH * TILE]) / (2 + v.b[i]);
}
