/* Usage: lockstep mock [--threads N] -- kernel_memory KIND
 *
 * The peak of resident host memory while one launch changes a buffer of 1 GiB, as a multiple of
 * that buffer. A process has one peak, so it measures one kind. */
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/resource.h>

namespace
{

constexpr unsigned WORDS = 1U << 28, THREADS = 256;

enum kind { SCALE, TICKETS, CLOCK, BY_VALUE, ATOMIC_SCATTER, SCATTER, RACE, KINDS, FILL };

const char *const names[KINDS] = {"scale",          "tickets", "clock", "by_value",
                                  "atomic_scatter", "scatter", "race"};

__device__ unsigned ticket;

template <kind how> __global__ void change(unsigned *words)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x, hash = i * 2654435761U;
    if (how == FILL)
        words[i] = hash >> 22;
    else if (how == SCALE)
        words[i] *= 3;
    else if (how == TICKETS)
        words[i] += atomicAdd(&ticket, 1);
    else if (how == CLOCK)
        words[i] += static_cast<unsigned>(clock());
    else if (how == BY_VALUE && words[i] > 500)
        words[i] = 0;
    else if (how == ATOMIC_SCATTER)
        atomicAdd(&words[hash % WORDS], 1);
    else if (how == SCATTER)
        words[hash % WORDS] += 1;
    else if (how == RACE)
        words[i] = words[i ^ 1] + 1;
}

void (*const kernels[KINDS])(unsigned *) = {
    change<SCALE>,          change<TICKETS>, change<CLOCK>, change<BY_VALUE>,
    change<ATOMIC_SCATTER>, change<SCATTER>, change<RACE>};

} // namespace

int main(int argc, char **argv)
{
    int chosen = 0;
    while (chosen < KINDS && (argc != 2 || std::strcmp(argv[1], names[chosen]) != 0))
        chosen++;
    if (chosen == KINDS) {
        (void)std::fputs("kernel_memory: name one of these:\n", stderr);
        for (const char *name : names)
            (void)std::fprintf(stderr, "  %s\n", name);
        return 2;
    }
    unsigned *words = nullptr;
    if (cudaMalloc(&words, sizeof *words * WORDS) != cudaSuccess)
        return EXIT_FAILURE;
    change<FILL><<<WORDS / THREADS, THREADS>>>(words);
    kernels[chosen]<<<WORDS / THREADS, THREADS>>>(words);
    rusage usage{};
    if (cudaDeviceSynchronize() != cudaSuccess || getrusage(RUSAGE_SELF, &usage) != 0)
        return EXIT_FAILURE;
    std::printf("%s %.2f\n", names[chosen],
                1024 * static_cast<double>(usage.ru_maxrss) / (sizeof *words * WORDS));
    return cudaFree(words) == cudaSuccess ? EXIT_SUCCESS : EXIT_FAILURE;
}
