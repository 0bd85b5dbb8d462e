/* Uses a tools library as Kokkos does, and has kernels that are named as Kokkos names its own.
 * usage: like_kokkos CASE */
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>

namespace Kokkos::Impl
{

/* Each thread writes the first word of its slot in shared memory, and reads its neighbour's. */
struct SharedRace {
    int first_slot;
    int *out;
    __device__ void operator()() const
    {
        extern __shared__ int slots[];
        slots[first_slot + threadIdx.x] = static_cast<int>(threadIdx.x) + 1;
        out[threadIdx.x] = slots[first_slot + (threadIdx.x ^ 1)];
    }
};

struct ViewRace {
    int *view;
    __device__ void operator()() const
    {
        view[threadIdx.x] = view[threadIdx.x ^ 1] + 1;
    }
};

/* Each block writes a value of its own to one word. */
struct BlockRace {
    int *word;
    __device__ void operator()() const
    {
        *word = static_cast<int>(blockIdx.x) + 1;
    }
};

struct Shift {
    const int *from;
    int *to;
    int by;
    __device__ void operator()() const
    {
        to[threadIdx.x] = from[static_cast<int>(threadIdx.x) + by] + 1;
    }
};

template <class Functor> struct ParallelFor : Functor {
};
template <class Functor> struct ParallelReduce : Functor {
};
template <class Functor> struct ParallelScanWithTotal : Functor {
};

template <class Driver> __global__ void cuda_parallel_launch_local_memory(Driver driver)
{
    driver();
}

struct CudaInternal {
    int *sums = nullptr;
    int *teams = nullptr;
    __attribute__((noinline)) bool scratch_space(size_t bytes)
    {
        return cudaMalloc(&sums, bytes) == cudaSuccess && cudaMemset(sums, 0, bytes) == cudaSuccess;
    }
    __attribute__((noinline)) bool resize_team_scratch_space(size_t bytes)
    {
        return cudaMalloc(&teams, bytes) == cudaSuccess &&
               cudaMemset(teams, 0, bytes) == cudaSuccess;
    }
};

} // namespace Kokkos::Impl

using namespace Kokkos::Impl;

namespace
{

constexpr size_t header_bytes = 128;
constexpr unsigned cells = 2;

struct Space {
    char name[64];
};

bool fences_kernels = true;

template <class... Arguments> void tell_tool(const char *event, Arguments... arguments)
{
    const char *path = getenv("KOKKOS_TOOLS_LIBS");
    void *tool = path ? dlopen(path, RTLD_NOW | RTLD_GLOBAL) : nullptr;
    if (void *callback = tool ? dlsym(tool, event) : nullptr)
        reinterpret_cast<void (*)(Arguments...)>(callback)(arguments...);
}

void check(cudaError_t error)
{
    if (error != cudaSuccess)
        exit(2);
}

class View
{
  public:
    explicit View(const char *label)
    {
        const size_t bytes = cells * sizeof(int);
        check(cudaMalloc(&allocation, header_bytes + bytes));
        tell_tool("kokkosp_allocate_data", Space{"Cuda"}, label, allocation, uint64_t{bytes});
        check(cudaMemset(allocation, 0, header_bytes + bytes));
        check(cudaDeviceSynchronize());
    }
    View(const View &) = delete;
    View &operator=(const View &) = delete;
    ~View()
    {
        check(cudaFree(allocation));
    }
    int *data() const
    {
        return reinterpret_cast<int *>(allocation + header_bytes);
    }

  private:
    char *allocation = nullptr;
};

template <class Driver>
void run(const char *label, Driver driver, cudaStream_t stream = nullptr, unsigned blocks = 1)
{
    uint64_t kernel = 0;
    tell_tool("kokkosp_begin_parallel_for", label, uint32_t{0}, &kernel);
    cuda_parallel_launch_local_memory<<<blocks, cells, 256, stream>>>(driver);
    check(cudaGetLastError());
    if (fences_kernels)
        check(cudaDeviceSynchronize());
    tell_tool("kokkosp_end_parallel_for", kernel);
}

void use_two_streams(const View &first, const View &second)
{
    cudaStream_t streams[2];
    for (cudaStream_t &stream : streams)
        check(cudaStreamCreate(&stream));
    run("produce", ParallelFor<Shift>{{second.data(), first.data(), 0}}, streams[0]);
    run("consume", ParallelFor<Shift>{{first.data(), second.data(), 0}}, streams[1]);
    for (cudaStream_t stream : streams)
        check(cudaStreamDestroy(stream));
}

} // namespace

int main(int argc, char **argv)
{
    const auto is = [&](const char *name) { return argc > 1 && strcmp(argv[1], name) == 0; };
    CudaInternal internal;
    if (!internal.scratch_space(64) || !internal.resize_team_scratch_space(64))
        return 2;
    tell_tool("kokkosp_request_tool_settings", uint32_t{1}, &fences_kernels);
    const View old("temperature");
    const View next("next");
    tell_tool("kokkosp_push_profile_region", "step");
    run("diffuse", ParallelFor<Shift>{{old.data(), next.data(), is("after") - is("before")}});
    tell_tool("kokkosp_pop_profile_region");
    if (is("streams"))
        use_two_streams(old, next);
    if (is("own_races") || is("scratch_race")) {
        run("sum", ParallelReduce<SharedRace>{{0, next.data()}});
        run("prefix", ParallelScanWithTotal<SharedRace>{{8, next.data()}});
        run("sum", ParallelReduce<ViewRace>{{internal.sums}});
        run("tile", ParallelFor<BlockRace>{{internal.teams}}, nullptr, 2);
    }
    if (is("scratch_race"))
        run("tile", ParallelReduce<SharedRace>{{6, next.data()}});
    if (is("race_in_for"))
        run("tile", ParallelFor<ParallelScanWithTotal<SharedRace>>{{{0, next.data()}}});
    if (is("team_race"))
        run("tile", ParallelReduce<ViewRace>{{internal.teams}});
    if (is("race_of_teams"))
        run("tile", ParallelFor<BlockRace>{{next.data()}}, nullptr, 2);
    if (is("view_race"))
        run("sum", ParallelReduce<ViewRace>{{next.data()}});
    check(cudaFree(internal.sums));
    check(cudaFree(internal.teams));
}
