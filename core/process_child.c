#include "process_child.h"
#include "process_memory.h"

#include <internal/list.h>
#include <lockstep/clock.h>

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KEPT_HALF = LK_PROCESS_OUTPUT_LIMIT / 2, CHUNK = 1 << 16, READS_PER_POLL = 32 };
enum { PIPE_OUT, PIPE_ERR, PIPE_EXEC, PIPE_COUNT };

static bool is_changed(const char *variable, const char *const *changes)
{
    const size_t length = strcspn(variable, "=");
    for (size_t i = 0; changes[i]; i++)
        if (strcspn(changes[i], "=") == length && strncmp(changes[i], variable, length) == 0)
            return true;
    return false;
}

/* Built before the fork, since the child of a threaded process must not allocate. */
static const char **changed_environment(const char *const *changes)
{
    size_t inherited = 0;
    size_t changed = 0;
    while (environ[inherited])
        inherited++;
    while (changes && changes[changed])
        changed++;
    const char **all = (const char **)calloc(inherited + changed + 1, sizeof *all);
    size_t count = 0;
    for (size_t i = 0; all && i < inherited; i++)
        if (!changes || !is_changed(environ[i], changes))
            all[count++] = environ[i];
    for (size_t i = 0; all && i < changed; i++)
        if (strchr(changes[i], '=') && !is_changed(changes[i], changes + i + 1))
            all[count++] = changes[i];
    return all;
}

static bool is_in_foreground(lk_process_output output)
{
    return output == LK_OUTPUT_INHERIT || output == LK_OUTPUT_TEE;
}

/* Two streams that end in one place share a pipe, which keeps their order. */
static bool is_merged(lk_process_output output)
{
    struct stat out, err;
    if (output != LK_OUTPUT_TEE)
        return output == LK_OUTPUT_MERGE;
    return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
           out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

static bool detach(void)
{
    const int no_input = open("/dev/null", O_RDONLY | O_CLOEXEC);
    return setpgid(0, 0) == 0 && no_input >= 0 && dup2(no_input, STDIN_FILENO) >= 0;
}

static bool redirect(lk_process_output output, int pipes[PIPE_COUNT][2])
{
    const int errors = pipes[is_merged(output) ? PIPE_OUT : PIPE_ERR][1];
    return dup2(pipes[PIPE_OUT][1], STDOUT_FILENO) >= 0 && dup2(errors, STDERR_FILENO) >= 0;
}

/* A successful exec closes PIPE_EXEC; a failure sends errno down it. */
static _Noreturn void become(const lk_process *process, const char **environment,
                             int pipes[PIPE_COUNT][2])
{
    /* Its own process group is out of reach of the terminal's interrupt, so it dies with us. */
    (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
    const bool ready = (is_in_foreground(process->output) || detach()) &&
                       (process->output == LK_OUTPUT_INHERIT || redirect(process->output, pipes));
    if (ready && (!process->directory || chdir(process->directory) == 0))
        execvpe(process->argv[0], (char *const *)process->argv, (char *const *)environment);
    const int cause = errno;
    _exit(write(pipes[PIPE_EXEC][1], &cause, sizeof cause) < 0 ? 126 : 127);
}

/* The child only makes system calls, so it can do without a copy of the caller's memory. With
 * posix_spawn it could not be made to die with the caller. */
static __attribute__((noinline)) pid_t spawn(const lk_process *process, const char **environment,
                                             int pipes[PIPE_COUNT][2])
{
    /* NOLINTNEXTLINE(bugprone-unsafe-functions,clang-analyzer-security.insecureAPI.vfork) */
    const pid_t pid = vfork();
    if (pid == 0)
        become(process, environment, pipes); /* NOLINT(clang-analyzer-unix.Vfork) */
    return pid;
}

static int reap(pid_t pid)
{
    int status = -1;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
    }
    return status;
}

/* Returns 0 once the program runs, else the errno that stopped it. */
static int fork_and_exec(const lk_process *process, int pipes[PIPE_COUNT][2], pid_t *pid)
{
    const char **environment = changed_environment(process->environment);
    if (!environment)
        return ENOMEM;
    *pid = spawn(process, environment, pipes);
    int cause = *pid < 0 ? errno : 0;
    free((void *)environment);
    if (cause)
        return cause;

    close(pipes[PIPE_EXEC][1]);
    pipes[PIPE_EXEC][1] = -1;
    while (read(pipes[PIPE_EXEC][0], &cause, sizeof cause) < 0 && errno == EINTR) {
    }
    if (cause)
        reap(*pid);
    return cause;
}

lk_status lk_child_start(const lk_process *process, lk_child *child, lk_error *err)
{
    if (!process->argv || !process->argv[0])
        return lk_fail(err, LK_ERR_ARGUMENT, "no program to run");
    *child = (lk_child){.pidfd = -1,
                        .own_group = !is_in_foreground(process->output),
                        .follows_orphans = process->follows_orphans,
                        .start = lk_clock_seconds(),
                        .timeout_seconds = process->timeout_seconds,
                        .memory_limit = process->memory_limit,
                        .streams = {{.fd = -1}, {.fd = -1}}};
    if (!child->own_group)
        (void)fflush(NULL);
    /* With SIGCHLD ignored, the system would discard the program's exit code. */
    struct sigaction on_child;
    if (sigaction(SIGCHLD, NULL, &on_child) == 0 && on_child.sa_handler == SIG_IGN)
        (void)signal(SIGCHLD, SIG_DFL);
    if (child->follows_orphans)
        LK_TRY(lk_orphans_adopt(&child->orphans, err));

    int pipes[PIPE_COUNT][2] = {{-1, -1}, {-1, -1}, {-1, -1}};
    int cause = 0;
    for (int i = 0; i < PIPE_COUNT && !cause; i++)
        cause = pipe2(pipes[i], O_CLOEXEC) == 0 ? 0 : errno;
    if (!cause)
        cause = fork_and_exec(process, pipes, &child->pid);
    for (int i = PIPE_OUT; i <= PIPE_ERR && !cause && process->output != LK_OUTPUT_INHERIT; i++) {
        child->streams[i].echo = process->output == LK_OUTPUT_TEE ? STDOUT_FILENO + i : 0;
        (void)fcntl(pipes[i][0], F_SETFL, O_NONBLOCK);
        child->streams[i].fd = pipes[i][0];
        pipes[i][0] = -1;
    }
    for (int i = 0; i < 2 * PIPE_COUNT; i++)
        if (pipes[i / 2][i % 2] >= 0)
            close(pipes[i / 2][i % 2]);
    if (cause && child->follows_orphans)
        lk_orphans_end(&child->orphans);
    if (cause)
        return lk_fail(err, LK_ERR_ARGUMENT, "cannot run %s%s%s: %s", process->argv[0],
                       process->directory ? " in " : "",
                       process->directory ? process->directory : "", strerror(cause));
    /* The others may run by the hundred, and descriptors are few. */
    if (child->follows_orphans || !child->own_group)
        child->pidfd = (int)syscall(SYS_pidfd_open, child->pid, 0);
    return LK_OK;
}

static void drop_middle(lk_child_stream *stream)
{
    const size_t excess = stream->size - LK_PROCESS_OUTPUT_LIMIT;
    memmove(stream->bytes + KEPT_HALF, stream->bytes + KEPT_HALF + excess, KEPT_HALF);
    stream->size = LK_PROCESS_OUTPUT_LIMIT;
    stream->dropped += excess;
}

static void keep(lk_child_stream *stream, const char *chunk, size_t size)
{
    if (!LK_RESERVE(stream->bytes, stream->capacity, stream->size + size)) {
        stream->out_of_memory = true;
        return;
    }
    for (size_t i = 0; i < size; i++) /* a NUL would hide all that follows it */
        stream->bytes[stream->size + i] = (char)(chunk[i] ? chunk[i] : '?');
    stream->size += size;
    if (stream->size > LK_PROCESS_OUTPUT_LIMIT + KEPT_HALF)
        drop_middle(stream);
}

/* False once nobody reads, which must end the program and not the caller. */
static bool pass_on(int fd, const char *chunk, size_t size, int *lost)
{
    sigset_t broken_pipe, before;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    int cause = 0;
    while (size && !cause) {
        const ssize_t written = write(fd, chunk, size);
        if (written >= 0) {
            chunk += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            (void)poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            cause = errno;
        }
    }
    if (cause == EPIPE)
        (void)sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    else if (cause)
        *lost = cause;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return cause != EPIPE;
}

/* The number of reads is bounded, so that a program that never stops printing still times out. */
static void take_output(lk_child *child, size_t index)
{
    lk_child_stream *stream = &child->streams[index];
    char chunk[CHUNK];
    for (int reads = 0; stream->fd >= 0 && reads < READS_PER_POLL; reads++) {
        const ssize_t size = read(stream->fd, chunk, sizeof chunk);
        if (size < 0 && errno == EAGAIN)
            return;
        bool open = size > 0 || (size < 0 && errno == EINTR);
        if (size > 0)
            keep(stream->echo ? &child->streams[0] : stream, chunk, (size_t)size);
        if (size > 0 && stream->echo)
            open = pass_on(stream->echo, chunk, (size_t)size, &child->lost_output);
        if (!open) {
            close(stream->fd);
            stream->fd = -1;
        }
    }
}

static void close_pidfd(lk_child *child)
{
    if (child->pidfd >= 0)
        close(child->pidfd);
    child->pidfd = -1;
}

/* All that it started is adopted, so its process group is of no more use, and it can be reaped. */
static bool orphans_had_their_time(lk_child *child)
{
    if (child->end == 0) {
        child->end = lk_clock_seconds();
        child->status = reap(child->pid);
        close_pidfd(child);
    }
    child->orphans_left = lk_orphans_count(&child->orphans);
    return child->orphans_left == 0 || lk_clock_seconds() - child->end > LK_PROCESS_GRACE_SECONDS;
}

bool lk_child_poll(lk_child *child)
{
    take_output(child, 0);
    take_output(child, 1);
    /* Not reaped yet, so that its process group's number cannot be given to another. */
    siginfo_t info = {0};
    if (child->end != 0 ||
        waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid)
        return !child->follows_orphans || orphans_had_their_time(child);
    if (child->follows_orphans)
        lk_orphans_reap(&child->orphans, child->pid);
    const double seconds = lk_clock_seconds() - child->start;
    if (child->memory_limit && seconds - child->weighed_at > 0.05) {
        child->weighed_at = seconds;
        child->too_large = lk_largest_process(child->pid) > child->memory_limit;
    }
    child->timed_out = child->timeout_seconds > 0 && seconds > child->timeout_seconds;
    return child->timed_out || child->too_large;
}

static char *close_stream(lk_child_stream *stream)
{
    if (stream->fd >= 0)
        close(stream->fd);
    if (stream->size > LK_PROCESS_OUTPUT_LIMIT)
        drop_middle(stream);

    const char *bytes = stream->bytes ? stream->bytes : "";
    char *text = NULL;
    if (!stream->dropped)
        text = strndup(bytes, stream->size);
    else if (asprintf(&text, "%.*s\n[%zu bytes left out]\n%.*s", KEPT_HALF, bytes, stream->dropped,
                      KEPT_HALF, bytes + KEPT_HALF) < 0)
        text = NULL;
    free(stream->bytes);
    return text;
}

static void describe_end(const lk_child *child, int status, lk_process_outcome *outcome)
{
    const size_t room = sizeof outcome->ending;
    if (child->too_large) {
        outcome->end = LK_PROCESS_TIMED_OUT;
        (void)snprintf(outcome->ending, room, "took more than %zu MiB of memory",
                       child->memory_limit >> 20);
    } else if (child->timed_out) {
        outcome->end = LK_PROCESS_TIMED_OUT;
        (void)snprintf(outcome->ending, room, "timed out after %g s", child->timeout_seconds);
    } else if (WIFEXITED(status)) {
        outcome->end = LK_PROCESS_EXITED;
        outcome->exit_code = WEXITSTATUS(status);
        (void)snprintf(outcome->ending, room, "exited with %d", outcome->exit_code);
    } else {
        outcome->end = LK_PROCESS_SIGNALLED;
        outcome->signal = WTERMSIG(status);
        (void)snprintf(outcome->ending, room, "was killed by signal %d (%s)", outcome->signal,
                       strsignal(outcome->signal));
    }
}

lk_status lk_child_finish(lk_child *child, lk_process_outcome *outcome, lk_error *err)
{
    if (child->end == 0) {
        if (child->own_group)
            (void)kill(-child->pid, SIGKILL);
        (void)kill(child->pid, SIGKILL);
        child->status = reap(child->pid);
    }
    close_pidfd(child);
    if (child->follows_orphans)
        lk_orphans_end(&child->orphans);

    *outcome = (lk_process_outcome){.exit_code = -1,
                                    .seconds = lk_clock_seconds() - child->start,
                                    .orphans = child->orphans_left};
    describe_end(child, child->status, outcome);
    take_output(child, 0);
    take_output(child, 1);
    outcome->out = close_stream(&child->streams[0]);
    outcome->err = close_stream(&child->streams[1]);
    if (!outcome->out || !outcome->err || child->streams[0].out_of_memory ||
        child->streams[1].out_of_memory)
        return lk_fail(err, LK_ERR_MEMORY, "no memory for a program's output");
    if (child->lost_output)
        return lk_fail(err, LK_ERR_IO, "cannot write the program's output: %s",
                       strerror(child->lost_output));
    return LK_OK;
}
