#include "driver/state/call_stack.h"

#include "driver/state/driver.h"
#include "driver/state/test_name.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <limits.h>
#include <link.h>
#include <unistd.h>
#include <unwind.h>

const char *lk_intern(const char *text)
{
    return lk_table_at(&lk_driver.calls.strings, text)->key;
}

lk_call_stack lk_call_stack_here(void)
{
    void *frames[80];
    const size_t count = (size_t)backtrace(frames, LK_COUNT(frames));
    lk_call_stack stack = {.hash = lk_hash((void *)frames, count * sizeof *frames)};
    size_t first = 0;
    for (size_t i = 0; i < count; i++)
        if ((const char *)frames[i] >= __ehdr_start && (const char *)frames[i] < __etext)
            first = i + 1;
    for (size_t i = 0; first + i < count && i < LK_COUNT(stack.frames); i++)
        stack.frames[i] = frames[first + i];
    stack.test = lk_test_name();
    char words[1024] = "";
    if (lk_driver.calls.describe_frames)
        stack.collected = lk_driver.calls.describe_frames(words, sizeof words);
    if (words[0]) {
        stack.interpreted = lk_intern(words);
        stack.hash ^= (uintptr_t)stack.interpreted;
    }
    return stack;
}

typedef struct {
    uint64_t address;
    uintptr_t inner_function;
    lk_frame found;
} frame_search;

/* The unwinder gives each function with its stack pointer, which is the top of its callee. */
static _Unwind_Reason_Code look_at_frame(struct _Unwind_Context *context, void *state)
{
    frame_search *search = state;
    const uintptr_t top = _Unwind_GetCFA(context);
    if (top > search->address) {
        if (search->inner_function)
            search->found =
                (lk_frame){top, search->inner_function, _Unwind_GetIP(context), gettid()};
        return _URC_END_OF_STACK;
    }
    search->inner_function = _Unwind_GetRegionStart(context);
    return _URC_NO_REASON;
}

lk_frame lk_frame_holding(uint64_t address)
{
    enum { LARGEST_STACK = 1 << 30 };
    frame_search search = {.address = address};
    if (address - (uintptr_t)__builtin_frame_address(0) < LARGEST_STACK)
        _Unwind_Backtrace(look_at_frame, &search);
    return search.found;
}

bool lk_frame_has_returned(const lk_frame *frame, uint64_t address)
{
    if (!frame->top || frame->thread != gettid())
        return false;
    const uintptr_t below = (uintptr_t)__builtin_frame_address(0) - address;
    if (below < 64 << 20) /* any farther, it would be another stack of this thread */
        return true;
    const lk_frame now = lk_frame_holding(address);
    return now.top && (now.top != frame->top ||
                       (now.function != frame->function && now.caller != frame->caller));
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
