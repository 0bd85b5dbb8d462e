/* Stands between a program and libc. New memory is poisoned, so that an upload shows what was never
 * written, and the guard keeps its signals. */
#include "driver/host/wrap.h"

#include <alloca.h>
#include <assert.h>
#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>

enum { MAIN_STACK_BYTES = 1 << 20 };

/* One call for all the pages takes half the time of a fault for each. */
static void populate(char *bytes, size_t count)
{
    enum { POPULATE_WRITE = 23 }; /* from Linux 5.14 on; older headers lack it */
    const int before = errno;
    (void)madvise(bytes - (uintptr_t)bytes % getauxval(AT_PAGESZ), count, POPULATE_WRITE);
    errno = before;
}

/* A stack that the program has made itself, as for a coroutine, is left alone. */
static __attribute__((noinline)) void poison_stack(size_t bytes)
{
    enum { SPARED = 32 << 10 };
    static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
        void *lowest;
        size_t size;
    } stack;
    pthread_attr_t attributes;
    if (!stack.size && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &stack.lowest, &stack.size);
        pthread_attr_destroy(&attributes);
    }
    const uintptr_t room = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)stack.lowest;
    if (room >= stack.size || room <= bytes + SPARED)
        return;
    char *unused = alloca(bytes);
    if (bytes == MAIN_STACK_BYTES)
        populate(unused, bytes);
    lk_poison_fill(unused, bytes);
}

lk_interposer lockstep_host_interposer = {.poison_stack = poison_stack};

static bool is_in_dynamic_linker(uintptr_t code)
{
    static _Atomic uintptr_t begin, end;
    if (!end) {
        const uintptr_t base = getauxval(AT_BASE);
        const ElfW(Ehdr) *header = (const void *)base; /* NOLINT(performance-no-int-to-ptr) */
        uintptr_t size = 1;
        for (int i = 0; header && i < header->e_phnum; i++) {
            const ElfW(Phdr) *part =
                (const ElfW(Phdr) *)((const char *)header + header->e_phoff) + i;
            if (part->p_type == PT_LOAD)
                size = part->p_vaddr + part->p_memsz;
        }
        begin = base;
        end = base + size;
    }
    return code >= begin && code < end;
}

/* Such a caller's request is passed on by a tail call: LeakSanitizer excuses what the dynamic
 * linker keeps only if it sees that caller directly. */
static bool needs_no_poison(const char *caller)
{
    return is_in_driver(caller) || is_in_dynamic_linker((uintptr_t)caller);
}

static void *poisoned(void *memory, size_t from, size_t size)
{
    if (memory && from < size)
        lk_poison_fresh((char *)memory + from, size - from);
    return memory;
}

#define PASS_ON_PLAINLY(call)                                                                      \
    if (needs_no_poison(__builtin_return_address(0)))                                              \
    return call

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
 */

EXPORTED void *malloc(size_t size)
{
    FIND_NEXT(malloc)
    PASS_ON_PLAINLY(next(size));
    return poisoned(next(size), 0, size);
}

static void note_release(void *memory)
{
    const uint64_t count = lockstep_host_interposer.watched_count;
    const size_t size = memory ? malloc_usable_size(memory) : 0;
    for (size_t i = 0; size > 0 && i < count && i < LK_WATCHED_ADDRESSES; i++)
        if (lockstep_host_interposer.watched[i] - (uintptr_t)memory < size)
            lockstep_host_interposer.watched[i] = 0;
}

/* Looking up the next one may itself free something, which then is left. */
EXPORTED void free(void *memory)
{
    static void (*_Atomic next)(void *);
    static _Thread_local __attribute__((tls_model("initial-exec"))) bool looking;
    if (!next) {
        if (looking)
            return;
        void (*found)(void *);
        looking = true;
        *(void **)&found = dlsym(RTLD_NEXT, "free");
        next = found;
    }
    if (lockstep_host_interposer.watched_count > 0)
        note_release(memory);
    next(memory);
}

EXPORTED void *realloc(void *old, size_t size)
{
    FIND_NEXT(realloc)
    PASS_ON_PLAINLY(next(old, size));
    const size_t kept = old ? malloc_usable_size(old) : 0;
    return poisoned(next(old, size), kept, size);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    FIND_NEXT(aligned_alloc)
    PASS_ON_PLAINLY(next(alignment, size));
    return poisoned(next(alignment, size), 0, size);
}

EXPORTED int posix_memalign(void **out, size_t alignment, size_t size)
{
    FIND_NEXT(posix_memalign)
    PASS_ON_PLAINLY(next(out, alignment, size));
    const int error = next(out, alignment, size);
    poisoned(error ? NULL : *out, 0, size);
    return error;
}

static void tell_of_abort(void)
{
    if (lockstep_host_interposer.aborting)
        lockstep_host_interposer.aborting();
}

EXPORTED void abort(void)
{
    FIND_NEXT(abort)
    tell_of_abort();
    next();
    __builtin_unreachable();
}

EXPORTED void __assert_fail(const char *claim, const char *file, unsigned line,
                            const char *function)
{
    FIND_NEXT(__assert_fail)
    tell_of_abort();
    next(claim, file, line, function);
    __builtin_unreachable();
}

/* A thread that touched a guarded page with the guard's signals blocked would be killed. */
#define MASKS_SIGNALS(name)                                                                        \
    EXPORTED int name(int how, const sigset_t *set, sigset_t *old)                                 \
    {                                                                                              \
        FIND_NEXT(name)                                                                            \
        if (!set || how == SIG_UNBLOCK)                                                            \
            return next(how, set, old);                                                            \
        sigset_t others = *set;                                                                    \
        sigdelset(&others, SIGSEGV);                                                               \
        sigdelset(&others, SIGTRAP);                                                               \
        return next(how, &others, old);                                                            \
    }

MASKS_SIGNALS(sigprocmask)
MASKS_SIGNALS(pthread_sigmask)

#define SETS_HANDLER(type, name, parameters, ...)                                                  \
    EXPORTED type name parameters                                                                  \
    {                                                                                              \
        FIND_NEXT(name)                                                                            \
        const type result = next(__VA_ARGS__);                                                     \
        if (number == SIGSEGV && lockstep_host_interposer.handler_changed &&                       \
            !is_in_driver(__builtin_return_address(0)))                                            \
            lockstep_host_interposer.handler_changed();                                            \
        return result;                                                                             \
    }

SETS_HANDLER(sighandler_t, signal, (int number, sighandler_t action), number, action)
SETS_HANDLER(int, sigaction, (int number, const struct sigaction *action, struct sigaction *old),
             number, action, old)

/* AddressSanitizer has a `new` of its own, and tells of each block. It has filled the start of all
 * but those from calloc. */
static void poison_sanitized(const volatile void *memory, size_t size)
{
    enum { FILLED = 0xbe };
    if (size > 0 && *(const volatile unsigned char *)memory == FILLED)
        lk_poison_fresh((void *)(uintptr_t)memory, size);
}

static void ignore_block(const volatile void *memory)
{
    (void)memory;
}

extern int __sanitizer_install_malloc_and_free_hooks(__typeof__(poison_sanitized) *,
                                                     __typeof__(ignore_block) *)
    __attribute__((weak, visibility("default")));

typedef int main_function(int count, char **arguments, char **environment);
static main_function *program_main;

static int start_main(int count, char **arguments, char **environment)
{
    if (lockstep_host_interposer.begin) /* it is a CUDA program */
        poison_stack(MAIN_STACK_BYTES);
    return program_main(count, arguments, environment);
}

EXPORTED int __libc_start_main(main_function *own_main, int count, char **arguments, void *first,
                               void *last, void *linker_last, void *stack_end);

int __libc_start_main(main_function *own_main, int count, char **arguments, void *first, void *last,
                      void *linker_last, void *stack_end)
{
    FIND_NEXT(__libc_start_main)
    if (__sanitizer_install_malloc_and_free_hooks)
        __sanitizer_install_malloc_and_free_hooks(poison_sanitized, ignore_block);
    program_main = own_main;
    return next(start_main, count, arguments, first, last, linker_last, stack_end);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
 */
