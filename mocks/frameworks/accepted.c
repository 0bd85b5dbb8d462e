#include "frameworks/accepted.h"

#include "driver/state/driver.h"
#include "driver/state/object.h"
#include "frameworks/kokkos_races.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <internal/convert.h>
#include <stdlib.h>
#include <string.h>

/* The buffer that a finding is about, or NULL. */
static const lk_object *buffer_of(const char *message, const char *before)
{
    const char *at = strstr(message, before);
    const unsigned long number = at ? strtoul(at + strlen(before), NULL, 10) : 0;
    /* Leaks come in the order of the list, so the next buffer is likely to be the one. */
    static const void *last;
    const lk_object *buffer = last ? lk_object_peek(last, LK_BUFFER) : NULL;
    while (buffer && buffer->number != number)
        buffer = TAILQ_NEXT(buffer, link);
    buffer = buffer ? buffer : TAILQ_FIRST(&lk_driver.objects.lists[LK_BUFFER]);
    while (buffer && buffer->number != number)
        buffer = TAILQ_NEXT(buffer, link);
    last = buffer ? buffer->handle : NULL;
    return number ? buffer : NULL;
}

static bool is_called_by_open_mpi(void *const *frames, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        /* By now it may have unloaded the components that made the call. */
        Dl_info caller;
        const char *file = dladdr(frames[i], &caller) ? basename(caller.dli_fname) : NULL;
        if (file && !lk_starts_with(file, "libcuda.") && !lk_starts_with(file, "libcudart."))
            return lk_starts_with(file, "mca_accelerator_cuda") ||
                   lk_starts_with(file, "libopen-pal.") || lk_starts_with(file, "libmpi.");
    }
    return false;
}

/* Open MPI pins the memory through which its ranks talk, and leaves it to the end of the process.
 * It allocates nothing in the user's name. */
static bool is_left_by_open_mpi(const char *message)
{
    const lk_object *buffer = buffer_of(message, "buffer ");
    return buffer && is_called_by_open_mpi(buffer->stack.frames, LK_COUNT(buffer->stack.frames));
}

/* When it ends, it unpins a word of its own that it may never have pinned. */
static bool is_unpinned_by_open_mpi(const char *message)
{
    void *frames[32];
    return strstr(message, "HostUnregister returned") &&
           is_called_by_open_mpi(frames, (size_t)backtrace(frames, LK_COUNT(frames)));
}

/* Threads of thrust::set_intersection go on comparing keys past the end of their tile, and drop the
 * outcome. A key that the user left unwritten is traced to the user's buffer instead. */
static bool is_past_thrust_tile(const char *message)
{
    return strstr(message, "kernel thrust::") && strstr(message, "SetOpAgent<") &&
           strstr(message, " shared memory (");
}

bool lk_framework_accepts(lk_finding_kind kind, const char *message)
{
    if (kind == LK_FINDING_LEAK)
        return is_left_by_open_mpi(message);
    if (kind == LK_FINDING_UNINITIALIZED)
        return is_past_thrust_tile(message);
    if (kind == LK_FINDING_IGNORED_ERROR)
        return is_unpinned_by_open_mpi(message);
    const lk_object *buffer =
        kind == LK_FINDING_GLOBAL_RACE ? buffer_of(message, " of buffer ") : NULL;
    return lk_kokkos_accepts(kind, message, buffer ? buffer->stack.frames : NULL,
                             buffer ? LK_COUNT(buffer->stack.frames) : 0);
}

bool lk_framework_runs_any_image(const void *image)
{
    Dl_info holder;
    return dladdr(image, &holder) && (strstr(holder.dli_fname, "/cupy/random/_generator_api.") ||
                                      strstr(holder.dli_fname, "/cupy/cuda/cub."));
}
