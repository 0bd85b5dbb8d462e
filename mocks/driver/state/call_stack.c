#include "driver/state/call_stack.h"

#include "driver/state/driver.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <limits.h>
#include <link.h>
#include <unistd.h>

const char *lk_intern(const char *text)
{
    return lk_table_at(&lk_driver.calls.strings, text)->key;
}

/* The linker's marks of this library's code. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

lk_call_stack lk_call_stack_here(void)
{
    void *frames[64];
    const size_t count = (size_t)backtrace(frames, LK_COUNT(frames));
    lk_call_stack stack = {.hash = lk_hash((void *)frames, count * sizeof *frames)};
    size_t first = 0;
    for (size_t i = 0; i < count; i++)
        if ((const char *)frames[i] >= __ehdr_start && (const char *)frames[i] < __etext)
            first = i + 1;
    for (size_t i = 0; first + i < count && i < LK_COUNT(stack.frames); i++)
        stack.frames[i] = frames[first + i];
    char words[1024] = "";
    if (lk_driver.calls.describe_frames)
        stack.collected = lk_driver.calls.describe_frames(words, sizeof words);
    if (words[0]) {
        stack.interpreted = lk_intern(words);
        stack.hash ^= (uintptr_t)stack.interpreted;
    }
    return stack;
}

/* The stand-ins share the driver's folder. */
static bool is_mock(const char *file)
{
    Dl_info driver;
    return dladdr(__ehdr_start, &driver) &&
           strncmp(file, driver.dli_fname,
                   (size_t)(basename(driver.dli_fname) - driver.dli_fname)) == 0 &&
           basename(file) - file == basename(driver.dli_fname) - driver.dli_fname;
}

void lk_call_stack_format(const lk_call_stack *stack, lk_text *text)
{
    if (stack->interpreted)
        lk_text_printf(text, "%s", stack->interpreted);
    for (size_t i = 0; i < LK_COUNT(stack->frames) && stack->frames[i]; i++) {
        Dl_info info;
        struct link_map *file = NULL;
        char path[PATH_MAX];
        if (!dladdr1(stack->frames[i], &info, (void **)&file, RTLD_DL_LINKMAP) ||
            is_mock(file->l_name) || strncmp(basename(file->l_name), "libc.so", 7) == 0 ||
            !realpath(file->l_name[0] ? file->l_name : "/proc/self/exe", path))
            continue;
        lk_text_printf(text, "%s%s+0x%tx", text->length ? LK_FRAME_SEPARATOR : "", path,
                       (char *)stack->frames[i] - (char *)info.dli_fbase - 1);
    }
}
