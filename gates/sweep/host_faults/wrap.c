/* Reports the C library's allocations to the failure sweep. The linker's --wrap=NAME sends the
 * program's calls of NAME to __wrap_NAME, and those of __real_NAME to the library. */
#include <lockstep/sweep.h>

#include <errno.h>
#include <string.h>

void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t bytes);
void *__real_aligned_alloc(size_t alignment, size_t bytes);
int __real_posix_memalign(void **block, size_t alignment, size_t bytes);
char *__real_strdup(const char *text);
char *__real_strndup(const char *text, size_t most);
void __real_free(void *block);

__attribute__((constructor)) static void attach(void)
{
    lk_sweep_host_attach();
}

static bool refused(void)
{
    if (!lk_sweep_host_refuses())
        return false;
    errno = ENOMEM;
    return true;
}

static void *noted(void *block, size_t bytes)
{
    lk_sweep_host_allocated(block, bytes);
    return block;
}

void *__wrap_malloc(size_t bytes)
{
    return refused() ? NULL : noted(__real_malloc(bytes), bytes);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return refused() ? NULL : noted(__real_calloc(count, size), count * size);
}

void *__wrap_realloc(void *block, size_t bytes)
{
    if (bytes && refused())
        return NULL;
    void *moved = __real_realloc(block, bytes);
    if (moved || !bytes)
        lk_sweep_host_released(block);
    return noted(moved, bytes);
}

void *__wrap_aligned_alloc(size_t alignment, size_t bytes)
{
    return refused() ? NULL : noted(__real_aligned_alloc(alignment, bytes), bytes);
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t bytes)
{
    const int result = refused() ? ENOMEM : __real_posix_memalign(block, alignment, bytes);
    if (result == 0)
        noted(*block, bytes);
    return result;
}

char *__wrap_strdup(const char *text)
{
    return refused() ? NULL : noted(__real_strdup(text), strlen(text) + 1);
}

char *__wrap_strndup(const char *text, size_t most)
{
    return refused() ? NULL : noted(__real_strndup(text, most), strnlen(text, most) + 1);
}

void __wrap_free(void *block)
{
    lk_sweep_host_released(block);
    __real_free(block);
}
