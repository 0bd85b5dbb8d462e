/* The system does not fault on a guarded page as code does, but fails. So the functions that give
 * it the program's memory have the driver open that first, and judge the bytes. */
#include "driver/host/wrap.h"

#include <aio.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#undef fread_unlocked
#undef fwrite_unlocked

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
 */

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
OUTPUT(sendto, (int file, const void *bytes, size_t size, int flags, __CONST_SOCKADDR_ARG to, socklen_t length), (file, bytes, size, flags, to, length))
INPUT(recvfrom, (int file, void *bytes, size_t size, int flags, __SOCKADDR_ARG from, socklen_t *length), (file, bytes, size, flags, from, length))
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

#define PIECES(name, parameters, arguments, writes, pieces, count)                                 \
    EXPORTED ssize_t name parameters                                                               \
    {                                                                                              \
        FIND_NEXT(name)                                                                            \
        const int known = (pieces) && (size_t)(count) <= MOST_PIECES ? (int)(count) : 0;           \
        void *held[MOST_PIECES];                                                                   \
        for (int i = 0; i < known; i++)                                                            \
            held[i] = begin(#name, (pieces)[i].iov_base, (pieces)[i].iov_len, writes);             \
        const ssize_t done = next(LIST arguments);                                                 \
        size_t left = (writes) && done > 0 ? (size_t)done : 0;                                     \
        for (int i = 0; i < known; i++) {                                                          \
            const size_t part = left < (pieces)[i].iov_len ? left : (pieces)[i].iov_len;           \
            end(held[i], #name, (pieces)[i].iov_base, part);                                       \
            left -= part;                                                                          \
        }                                                                                          \
        return done;                                                                               \
    }

#define VECTOR int file, const struct iovec *pieces, int count

PIECES(writev, (VECTOR), (file, pieces, count), false, pieces, count)
PIECES(readv, (VECTOR), (file, pieces, count), true, pieces, count)
PIECES(pwritev, (VECTOR, off_t at), (file, pieces, count, at), false, pieces, count)
PIECES(preadv, (VECTOR, off_t at), (file, pieces, count, at), true, pieces, count)
PIECES(pwritev64, (VECTOR, off64_t at), (file, pieces, count, at), false, pieces, count)
PIECES(preadv64, (VECTOR, off64_t at), (file, pieces, count, at), true, pieces, count)
PIECES(sendmsg, (int file, const struct msghdr *message, int flags), (file, message, flags), false,
       message->msg_iov, message->msg_iovlen)
PIECES(recvmsg, (int file, struct msghdr *message, int flags), (file, message, flags), true,
       message->msg_iov, message->msg_iovlen)

#define REMOTE(name, writes)                                                                       \
    PIECES(name,                                                                                   \
           (pid_t process, const struct iovec *pieces, unsigned long count,                        \
            const struct iovec *others, unsigned long other_count, unsigned long flags),           \
           (process, pieces, count, others, other_count, flags), writes, pieces, count)

REMOTE(process_vm_writev, false)
REMOTE(process_vm_readv, true)

/* The transfer outlasts the call, so its buffer stays open. */
#define ASYNCHRONOUS(name, type, writes)                                                           \
    EXPORTED int name(struct type *request)                                                        \
    {                                                                                              \
        FIND_NEXT(name)                                                                            \
        begin(#name, (const void *)(uintptr_t)request->aio_buf, request->aio_nbytes, writes);      \
        return next(request);                                                                      \
    }

ASYNCHRONOUS(aio_write, aiocb, false)
ASYNCHRONOUS(aio_write64, aiocb64, false)
ASYNCHRONOUS(aio_read, aiocb, true)
ASYNCHRONOUS(aio_read64, aiocb64, true)

/* The rest take names, or fill in small structures. All their arguments are integers or pointers,
 * which go through as they are. Any of the first so many may point to a guarded page. */
/* clang-format off */
#define OTHERS(X) \
    X(open, 1) X(open64, 1) X(openat, 2) X(openat64, 2) X(creat, 1) X(fopen, 1) X(fopen64, 1) \
    X(freopen, 1) X(opendir, 1) X(shm_open, 1) X(access, 1) X(chdir, 1) X(getcwd, 1) X(mkdir, 1) \
    X(rmdir, 1) X(unlink, 1) X(remove, 1) X(rename, 2) X(link, 2) X(symlink, 2) X(readlink, 2) \
    X(chmod, 1) X(truncate, 1) X(stat, 2) X(stat64, 2) X(lstat, 2) X(lstat64, 2) X(fstat, 2) \
    X(fstat64, 2) X(fstatat, 3) X(fstatat64, 3) X(statx, 5) X(statfs, 2) X(statvfs, 2) X(pipe, 1) \
    X(pipe2, 1) X(poll, 1) X(select, 5) X(epoll_wait, 2) X(wait, 1) X(waitpid, 2) X(nanosleep, 2) \
    X(getrusage, 2) X(getrlimit, 2) X(uname, 1) X(getentropy, 1) X(mlock, 1) X(ioctl, 3) \
    X(__getcwd_chk, 1) X(__readlink_chk, 2) X(__pread_chk, 2) X(__pread64_chk, 2) \
    X(__recv_chk, 2) X(__recvfrom_chk, 2) X(syscall, 7)
/* clang-format on */

enum { ARGUMENTS = 7 };

typedef struct {
    const char *name;
    int pointers;
    void *_Atomic next;
} other_call;

#define DECLARE(name, pointers) static other_call call_##name = {#name, pointers, NULL};
OTHERS(DECLARE)

/* At once, since the linker's lock may be held later by a thread that waits for the caller. */
__attribute__((constructor)) static void find_others(void)
{
#define FIND(name, pointers) call_##name.next = dlsym(RTLD_NEXT, #name);
    OTHERS(FIND)
}

/* Of the arguments of `syscall`. Those that manage memory do not touch it. */
static int pointers_for(long number)
{
    static const long managing[] = {SYS_brk,    SYS_mmap,     SYS_munmap,
                                    SYS_mremap, SYS_mprotect, SYS_madvise};
    for (size_t i = 0; i < sizeof managing / sizeof *managing; i++)
        if (number == managing[i])
            return 0;
    return number == SYS_futex ? 2 : ARGUMENTS;
}

static long call_opened(const other_call *call, const void *caller, const long *given)
{
    long (*next)(long, ...);
    *(void **)&next = call->next ?: dlsym(RTLD_NEXT, call->name);
    const int pointers = is_in_driver(caller)    ? 0
                         : call == &call_syscall ? pointers_for(given[0])
                                                 : call->pointers;
    void *held[ARGUMENTS];
    for (int i = 0; i < pointers; i++) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        held[i] = begin(NULL, (const void *)given[i], 1, true);
    const long result = next(given[0], given[1], given[2], given[3], given[4], given[5], given[6]);
    for (int i = 0; i < pointers; i++)
        end(held[i], NULL, NULL, 0);
    return result;
}

#define DEFINE(name, pointers)                                                                     \
    EXPORTED long opens_##name(long, long, long, long, long, long, long) __asm__(#name);           \
    long opens_##name(long a, long b, long c, long d, long e, long f, long g)                      \
    {                                                                                              \
        return call_opened(&call_##name, __builtin_return_address(0),                              \
                           (const long[ARGUMENTS]){a, b, c, d, e, f, g});                          \
    }
OTHERS(DEFINE)

/* NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
 */
