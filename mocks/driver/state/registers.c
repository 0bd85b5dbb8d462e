#include "driver/state/registers.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t start_ptxas(const char *kernel, int ptx, int cubin)
{
    char architecture[32];
    const char *toolkit = getenv("CUDA_HOME") ?: getenv("CUDA_PATH") ?: "/usr/local/cuda";
    lk_path installed;
    (void)snprintf(architecture, sizeof architecture, "-arch=sm_%u",
                   lk_driver.settings.compute_capability);
    const char *const argv[] = {"ptxas", architecture,      "-e",         kernel,
                                "-o",    "/proc/self/fd/1", "/dev/stdin", NULL};
    /* A report folder of its own keeps it off the mock, whose checks would slow it down. */
    char *const environment[] = {LK_MOCK_ENV_REPORT "=/dev/null", NULL};
    pid_t child = 0;
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ptx, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, cubin, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    if (posix_spawnp(&child, argv[0], &files, NULL, (char *const *)argv, environment) != 0 &&
        (lk_path_format(&installed, NULL, "%s/bin/ptxas", toolkit) != LK_OK ||
         posix_spawn(&child, installed.text, &files, NULL, (char *const *)argv, environment) != 0))
        child = 0;
    posix_spawn_file_actions_destroy(&files);
    return child;
}

/* The end of the kernel whose name is at `at`; NULL if it has no body. */
static const char *end_of_kernel(const char *at)
{
    at += strcspn(at, "{;");
    if (*at != '{')
        return NULL;
    for (int depth = 0; (at = strpbrk(at, "{}")); at++) {
        depth += *at == '{' ? 1 : -1;
        if (depth == 0)
            return at + 1;
    }
    return NULL;
}

/* Leaves out the other kernels, which would take ptxas far longer to read than one to compile. */
static bool write_kernel(int file, const char *ptx, const char *kernel)
{
    const size_t length = strlen(kernel);
    const char *kept = ptx;
    for (const char *at = ptx; (at = strstr(at, ".entry "));) {
        const char *name = at + strlen(".entry "), *end = end_of_kernel(name), *line = at;
        while (line > kept && line[-1] != '\n')
            line--;
        const bool wanted = strncmp(name, kernel, length) == 0 && strchr("( \n", name[length]);
        if (end && !wanted && *line == '.') {
            if (write(file, kept, (size_t)(line - kept)) != line - kept)
                return false;
            kept = end;
        }
        at = end && *line == '.' ? end : name;
    }
    return write(file, kept, strlen(kept)) >= 0;
}

/* The program may reap the child itself, so what it wrote is all that counts. */
static void ask_ptxas(lk_device_code *source, const char *kernel)
{
    const int ptx = memfd_create("ptx", MFD_CLOEXEC), cubin = memfd_create("cubin", MFD_CLOEXEC);
    const bool ready = cubin >= 0 && write_kernel(ptx, source->ptx.data, kernel);
    const pid_t child = ready ? start_ptxas(kernel, ptx, cubin) : 0;
    while (child && waitpid(child, NULL, 0) < 0 && errno == EINTR) {
    }
    const off_t size = child ? lseek(cubin, 0, SEEK_END) : 0;
    if (size > 0) {
        void *code = lk_zeroed((size_t)size);
        if (pread(cubin, code, (size_t)size, 0) == size)
            (void)lk_image_read_registers(code, (size_t)size, &source->registers, NULL);
        free(code);
    }
    close(ptx);
    close(cubin);
}

unsigned lk_function_registers(const lk_function *function)
{
    /* Far below the 64 that a full block allows, even for an estimate. */
    enum { SURELY_FEW = 24 };
    lk_device_code *source = function->module->source;
    const bool bounded = function->signature->max_threads || function->signature->required_block[0];
    if (!lk_table_find(&source->registers, function->name, strlen(function->name)) && !bounded &&
        function->properties.registers > SURELY_FEW) {
        const int kept = errno;
        ask_ptxas(source, function->name);
        errno = kept;
    }
    return (unsigned)lk_table_at(&source->registers, function->name)->value;
}
