/* The C library's ways to start a program, each seeing to it that the child stays on the mock and
 * reports to this run, whatever environment it is given. The library calls none of them through
 * another, so all are needed. */
#include "inherit.h"

#pragma GCC visibility push(default)
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#pragma GCC visibility pop

#include <alloca.h>
#include <dlfcn.h>
#include <stdarg.h>
#include <string.h>

/* clang-format off */
#define WRAPPED(X) \
    X(execve) X(execvpe) X(fexecve) X(posix_spawn) X(posix_spawnp) X(system) X(popen)
/* clang-format on */

#define DECLARE(name) static __typeof__(name) *next_##name;
WRAPPED(DECLARE)

/* Ahead of time, since the child of a fork may find the dynamic linker's lock taken. */
__attribute__((constructor)) static void find_wrapped(void)
{
#define FIND(name) next_##name = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);
    WRAPPED(FIND)
}

/* Another library's constructor may come before ours. */
#define NEXT(name) (next_##name ? next_##name : (find_wrapped(), next_##name))

#define INHERITED(environment)                                                                     \
    ({                                                                                             \
        char **room = (char **)alloca(lk_inherit_room(environment) * sizeof *room);                \
        lk_inherit(environment, room);                                                             \
    })

int execve(const char *path, char *const argv[], char *const envp[])
{
    return NEXT(execve)(path, argv, INHERITED(envp));
}

int execvpe(const char *file, char *const argv[], char *const envp[])
{
    return NEXT(execvpe)(file, argv, INHERITED(envp));
}

int fexecve(int fd, char *const argv[], char *const envp[])
{
    return NEXT(fexecve)(fd, argv, INHERITED(envp));
}

int execv(const char *path, char *const argv[])
{
    return execve(path, argv, environ);
}

int execvp(const char *file, char *const argv[])
{
    return execvpe(file, argv, environ);
}

/* Defines a form whose arguments are listed. `environment` may read on in `rest`. */
#define LISTED(name, start, environment)                                                           \
    int name(const char *path, const char *arg, ...)                                               \
    {                                                                                              \
        va_list rest;                                                                              \
        size_t count = 1;                                                                          \
        va_start(rest, arg);                                                                       \
        while (va_arg(rest, char *))                                                               \
            count++;                                                                               \
        va_end(rest);                                                                              \
        char *argv[count + 1];                                                                     \
        argv[0] = (char *)arg;                                                                     \
        va_start(rest, arg);                                                                       \
        for (size_t i = 1; i <= count; i++)                                                        \
            argv[i] = va_arg(rest, char *);                                                        \
        char *const *envp = environment;                                                           \
        va_end(rest);                                                                              \
        return start(path, argv, envp);                                                            \
    }

LISTED(execl, execve, environ)
LISTED(execlp, execvpe, environ)
LISTED(execle, execve, va_arg(rest, char *const *))

int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *file_actions,
                const posix_spawnattr_t *attrp, char *const argv[], char *const envp[])
{
    return NEXT(posix_spawn)(pid, path, file_actions, attrp, argv, INHERITED(envp));
}

int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *file_actions,
                 const posix_spawnattr_t *attrp, char *const argv[], char *const envp[])
{
    return NEXT(posix_spawnp)(pid, file, file_actions, attrp, argv, INHERITED(envp));
}

/* The last two give the child this process's own environment. */
static void restore_own_environment(void)
{
    for (char **entry = INHERITED(environ); *entry; entry++) {
        const char *value = strchr(*entry, '=');
        char *name = value ? strndup(*entry, (size_t)(value - *entry)) : NULL;
        if (name && getenv(name) != value + 1)
            (void)setenv(name, value + 1, 1);
        free(name);
    }
}

int system(const char *command)
{
    restore_own_environment();
    return NEXT(system)(command);
}

FILE *popen(const char *command, const char *modes)
{
    restore_own_environment();
    return NEXT(popen)(command, modes);
}
