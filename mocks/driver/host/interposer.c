/* Stands between a program and libc. Memory from malloc is poisoned, so that an upload shows what
 * was never written. Input and output tell the driver their bytes, since the system does not fault
 * on a guarded page as code does, but fails. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#undef NDEBUG
#include "driver/host/interposer.h"

#include <assert.h>
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#undef fread_unlocked
#undef fwrite_unlocked

#define EXPORTED __attribute__((visibility("default")))

EXPORTED lk_interposer lockstep_host_interposer;

/* Declares `next`, the function of this name that would have been called. */
#define FIND_NEXT(name)                                                                            \
    static __typeof__(name) *_Atomic found;                                                        \
    __typeof__(name) *next = found;                                                                \
    if (!next) {                                                                                   \
        *(void **)&next = dlsym(RTLD_NEXT, #name);                                                 \
        found = next;                                                                              \
    }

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
    return (caller >= lockstep_host_interposer.driver_begin &&
            caller < lockstep_host_interposer.driver_end) ||
           is_in_dynamic_linker((uintptr_t)caller);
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

static void *begin(const char *call, const void *bytes, size_t size, bool writes)
{
    return lockstep_host_interposer.begin
               ? lockstep_host_interposer.begin(call, bytes, size, writes)
               : NULL;
}

static void end(void *held, const char *call, const void *bytes, size_t written)
{
    const int saved = errno;
    if (held)
        lockstep_host_interposer.end(held, call, bytes, written);
    errno = saved;
}

#define LIST(...) __VA_ARGS__

/* `unit` is the bytes that the result counts in; 0 for a call that only reads memory. */
#define TRANSFER(type, name, parameters, arguments, size, unit)                                    \
    EXPORTED type name parameters;                                                                 \
    type name parameters                                                                           \
    {                                                                                              \
        FIND_NEXT(name)                                                                            \
        void *held = begin(#name, bytes, size, (unit) != 0);                                       \
        const type done = next(LIST arguments);                                                    \
        end(held, #name, bytes, done > 0 ? (size_t)done * (unit) : 0);                             \
        return done;                                                                               \
    }

#define OUTPUT(name, parameters, arguments) TRANSFER(ssize_t, name, parameters, arguments, size, 0)
#define INPUT(name, parameters, arguments) TRANSFER(ssize_t, name, parameters, arguments, size, 1)
#define STREAM(name, bytes_type, unit)                                                             \
    TRANSFER(size_t, name, (bytes_type bytes, size_t size, size_t count, FILE *file),              \
             (bytes, size, count, file), size *count, unit)

/* clang-format off */
OUTPUT(write, (int file, const void *bytes, size_t size), (file, bytes, size))
OUTPUT(pwrite, (int file, const void *bytes, size_t size, off_t at), (file, bytes, size, at))
OUTPUT(pwrite64, (int file, const void *bytes, size_t size, off64_t at), (file, bytes, size, at))
OUTPUT(send, (int file, const void *bytes, size_t size, int flags), (file, bytes, size, flags))
INPUT(read, (int file, void *bytes, size_t size), (file, bytes, size))
INPUT(pread, (int file, void *bytes, size_t size, off_t at), (file, bytes, size, at))
INPUT(pread64, (int file, void *bytes, size_t size, off64_t at), (file, bytes, size, at))
INPUT(recv, (int file, void *bytes, size_t size, int flags), (file, bytes, size, flags))
INPUT(getrandom, (void *bytes, size_t size, unsigned flags), (bytes, size, flags))
TRANSFER(int, fputs, (const char *bytes, FILE *file), (bytes, file), strlen(bytes), 0)
TRANSFER(int, puts, (const char *bytes), (bytes), strlen(bytes), 0)
INPUT(__read_chk, (int file, void *bytes, size_t size, size_t room), (file, bytes, size, room))
STREAM(fwrite, const void *, 0)
STREAM(fwrite_unlocked, const void *, 0)
STREAM(fread, void *, size)
STREAM(fread_unlocked, void *, size)
TRANSFER(size_t, __fread_chk, (void *bytes, size_t room, size_t size, size_t count, FILE *file),
         (bytes, room, size, count, file), size * count, size)
/* clang-format on */

enum { MOST_PIECES = 1024 };

#define PIECES(name, parameters, arguments, writes)                                                \
    EXPORTED ssize_t name parameters                                                               \
    {                                                                                              \
        FIND_NEXT(name)                                                                            \
        const int known = pieces && count > 0 && count <= MOST_PIECES ? count : 0;                 \
        void *held[MOST_PIECES];                                                                   \
        for (int i = 0; i < known; i++)                                                            \
            held[i] = begin(#name, pieces[i].iov_base, pieces[i].iov_len, writes);                 \
        const ssize_t done = next(LIST arguments);                                                 \
        size_t left = (writes) && done > 0 ? (size_t)done : 0;                                     \
        for (int i = 0; i < known; i++) {                                                          \
            const size_t part = left < pieces[i].iov_len ? left : pieces[i].iov_len;               \
            end(held[i], #name, pieces[i].iov_base, part);                                         \
            left -= part;                                                                          \
        }                                                                                          \
        return done;                                                                               \
    }

#define VECTOR int file, const struct iovec *pieces, int count

PIECES(writev, (VECTOR), (file, pieces, count), false)
PIECES(readv, (VECTOR), (file, pieces, count), true)
PIECES(pwritev, (VECTOR, off_t at), (file, pieces, count, at), false)
PIECES(preadv, (VECTOR, off_t at), (file, pieces, count, at), true)

/* NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
 */
