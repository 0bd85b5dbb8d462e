/* Kokkos's tools interface, through which it names its kernels, regions and Views. */
#include "driver/runtime_hooks.h"

#include <string.h>

/* Kokkos looks these up by name in the library that KOKKOS_TOOLS_LIBS gives. */
#define TOOL(name, ...)                                                                            \
    __attribute__((visibility("default"))) void kokkosp_##name(__VA_ARGS__);                       \
    void kokkosp_##name(__VA_ARGS__)

typedef struct {
    char name[64];
} memory_space;

/* By default Kokkos waits for the device around each kernel that a tool sees, which would hide
 * every race between its streams, and between them and the host. */
TOOL(request_tool_settings, uint32_t count, bool *requires_global_fencing)
{
    if (count > 0)
        *requires_global_fencing = false;
}

#define KERNEL(kind)                                                                               \
    TOOL(begin_parallel_##kind, const char *label, uint32_t device, uint64_t *kernel)              \
    {                                                                                              \
        (void)device;                                                                              \
        *kernel = (uint64_t)lockstep_mock_push_label(label);                                       \
    }                                                                                              \
    TOOL(end_parallel_##kind, uint64_t kernel)                                                     \
    {                                                                                              \
        /* An exception may have left inner ones open. */                                          \
        while (lockstep_mock_pop_label() > (int)kernel)                                            \
            continue;                                                                              \
    }

KERNEL(for)
KERNEL(reduce)
KERNEL(scan)

TOOL(push_profile_region, const char *label)
{
    lockstep_mock_push_label(label);
}

TOOL(pop_profile_region, void)
{
    lockstep_mock_pop_label();
}

/* A View's `size` bytes end its allocation. Before them is a header that only copies touch. */
TOOL(allocate_data, memory_space space, const char *label, const void *allocation, uint64_t size)
{
    const uint64_t address = (uintptr_t)allocation;
    const uint64_t whole = lockstep_mock_buffer_size(address);
    if (strncmp(space.name, "Cuda", 4) != 0 || whole == 0)
        return;
    lockstep_mock_name_buffer(address, label);
    if (size < whole) {
        lockstep_mock_begin_pool(address, whole, false);
        lockstep_mock_begin_block(address + whole - size, size, label);
    }
}
