/* Usage: lockstep mock [--threads N] -- kernel_rate [NAME [SCALE]]
 *
 * How long ordinary kernels take on the mock, with every check on, beside the loops that one would
 * write for one processor. A kernel counts only if it gives its loop's results. NAME picks the
 * kernels that contain it, and SCALE multiplies their sizes. */
#include "workloads.cuh"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <random>
#include <vector>

namespace
{

constexpr int REPEATS = 5;

void check(cudaError_t result)
{
    if (result == cudaSuccess)
        return;
    (void)std::fprintf(stderr, "kernel_rate: %s\n", cudaGetErrorName(result));
    std::exit(EXIT_FAILURE);
}

struct seconds {
    double processor = INFINITY, wall = INFINITY;
};

double now(clockid_t clock)
{
    timespec time{};
    clock_gettime(clock, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

template <class Work> void keep_least(seconds &least, Work work)
{
    const double processor = now(CLOCK_PROCESS_CPUTIME_ID), wall = now(CLOCK_MONOTONIC);
    work();
    least.processor = std::min(least.processor, now(CLOCK_PROCESS_CPUTIME_ID) - processor);
    least.wall = std::min(least.wall, now(CLOCK_MONOTONIC) - wall);
}

template <class T> T *upload(const std::vector<T> &values)
{
    T *copy = nullptr;
    check(cudaMalloc(&copy, values.size() * sizeof(T)));
    check(cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
    return copy;
}

template <class T> bool agree(const std::vector<T> &want, const T *d_got)
{
    std::vector<T> got(want.size());
    check(cudaMemcpy(got.data(), d_got, got.size() * sizeof(T), cudaMemcpyDeviceToHost));
    /* Sums run in another order, and either side may fuse or approximate. */
    const T tolerance = sizeof(T) == 4 ? static_cast<T>(1e-3) : static_cast<T>(1e-11);
    return std::equal(want.begin(), want.end(), got.begin(),
                      [=](T a, T b) { return std::abs(a - b) <= tolerance * (1 + std::abs(a)); });
}

/* Returns how many times slower the mock is. */
template <class T> double measure(const workload<T> &each, int scale)
{
    const int n = CELLS * scale;
    std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed,cert-msc32-c,cert-msc51-cpp):
                            // the same data every time
    std::vector<T> a(n), b(n), out(n), work(std::size_t{4} * n);
    void *d_work = nullptr;
    check(cudaMalloc(&d_work, work.size() * sizeof(T)));
    std::vector<int> index(n);
    for (int i = 0; i < n; i++) {
        a[i] = static_cast<T>(random() % 1000 + 1) / 1000;
        b[i] = static_cast<T>(random() % 1000 + 1) / 1000;
        index[i] = (i / ROW_LENGTH + static_cast<int>(random() % 2048)) % (n / ROW_LENGTH);
    }
    const arrays<T> host = {out.data(), a.data(),  b.data(),   index.data(),
                            n,          ODD_WIDTH, work.data()},
                    device = {upload(out), upload(a), upload(b), upload(index),
                              n,           ODD_WIDTH, d_work};
    seconds native, mock;
    for (int repeat = 0; repeat < REPEATS; repeat++)
        keep_least(native, [&] { each.loop(host); });
    for (int repeat = 0; repeat < REPEATS; repeat++)
        keep_least(mock, [&] {
            each.launch(device);
            check(cudaDeviceSynchronize());
        });
    if (!agree(out, device.out)) {
        (void)std::fprintf(stderr, "kernel_rate: %s differs from its loop\n", each.name);
        std::exit(EXIT_FAILURE);
    }
    for (const void *buffer :
         std::initializer_list<const void *>{device.out, device.a, device.b, device.index, d_work})
        check(cudaFree(const_cast<void *>(buffer)));
    std::printf("%-14s fp%zu %9.2f %9.2f %13.1f %13.2f\n", each.name, 8 * sizeof(T),
                1e3 * native.processor, 1e3 * mock.processor, mock.processor / native.processor,
                1e3 * mock.wall);
    return mock.processor / native.processor;
}

template <class T> void measure_all(const char *name, int scale, std::vector<double> &ratios)
{
    for (const workload<T> &each : workloads<T>())
        if (std::strstr(each.name, name))
            ratios.push_back(measure(each, scale));
}

} // namespace

int main(
    int argc,
    char **argv) // NOLINT(bugprone-exception-escape): without memory there is nothing to measure
{
    const char *name = argc > 1 ? argv[1] : "";
    const int scale =
        argc > 2 ? static_cast<int>(std::clamp(std::strtol(argv[2], nullptr, 10), 1L, 64L)) : 1;
    std::vector<double> ratios;
    std::puts("kernel                loop ms   mock ms  times slower  mock wall ms");
    measure_all<float>(name, scale, ratios);
    measure_all<double>(name, scale, ratios);
    if (ratios.empty())
        return EXIT_FAILURE;
    double logarithms = 0;
    for (const double ratio : ratios)
        logarithms += std::log(ratio);
    std::printf("geometric mean %.1f, worst %.1f\n",
                std::exp(logarithms / static_cast<double>(ratios.size())),
                *std::max_element(ratios.begin(), ratios.end()));
}
