#include "driver/state/registers.h"

#include "ptx/image/cubin.h"

#include <ctype.h>
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t start_ptxas(const char *kernel, unsigned most_registers, int ptx, int cubin, int log)
{
    char architecture[32], limit[32];
    const char *toolkit = getenv("CUDA_HOME") ?: getenv("CUDA_PATH") ?: "/usr/local/cuda";
    lk_path installed;
    /* The suffix also admits PTX that is for this device alone, as Numba's is. */
    const unsigned capability = lk_driver.settings.compute_capability;
    (void)snprintf(architecture, sizeof architecture, "-arch=sm_%u%s", capability,
                   capability >= 90 ? "a" : "");
    (void)snprintf(limit, sizeof limit, "-maxrregcount=%u", most_registers);
    const char *const argv[] = {"ptxas", architecture, "-e",
                                kernel,  "-o",         "/proc/self/fd/1",
                                "-v",    "/dev/stdin", most_registers ? limit : NULL,
                                NULL};
    /* A report folder of its own keeps it off the mock, whose checks would slow it down. */
    char *const environment[] = {LK_MOCK_ENV_REPORT "=/dev/null", NULL};
    pid_t child = 0;
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ptx, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, cubin, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, log, STDERR_FILENO);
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

/* What was written to a file in memory, with a NUL after it. */
static char *contents(int file, size_t *size)
{
    const off_t end = file < 0 ? 0 : lseek(file, 0, SEEK_END);
    *size = end > 0 ? (size_t)end : 0;
    char *bytes = lk_zeroed(*size + 1);
    if (end > 0 && pread(file, bytes, *size, 0) != end)
        *size = 0;
    if (file >= 0)
        close(file);
    return bytes;
}

static uint64_t spills_in(const char *log)
{
    uint64_t bytes = 0;
    for (const char *at = log; (at = strstr(at, " bytes spill ")); at++) {
        const char *number = at;
        while (number > log && isdigit((unsigned char)number[-1]))
            number--;
        bytes += strtoull(number, NULL, 10);
    }
    return bytes;
}

/* Returns the bytes of spill stores and loads. The program may reap the child itself, so what it
 * wrote is all that counts. */
static uint64_t ask_ptxas(const lk_function *function, unsigned most_registers, lk_table *registers)
{
    const int kept = errno, ptx = memfd_create("ptx", MFD_CLOEXEC),
              cubin = memfd_create("cubin", MFD_CLOEXEC), log = memfd_create("log", MFD_CLOEXEC);
    const bool ready =
        log >= 0 && write_kernel(ptx, function->module->source->ptx.data, function->name);
    most_registers =
        most_registers
            ?: (unsigned)lk_table_at(&function->module->source->registers, LK_REGISTER_LIMIT)
                   ->value;
    const pid_t child = ready ? start_ptxas(function->name, most_registers, ptx, cubin, log) : 0;
    while (child && waitpid(child, NULL, 0) < 0 && errno == EINTR) {
    }
    close(ptx);
    size_t size;
    char *said = contents(log, &size), *code = contents(cubin, &size);
    if (size > 0)
        (void)lk_image_read_registers(code, size, registers, NULL);
    const uint64_t spills = spills_in(said);
    free(said);
    free(code);
    errno = kept;
    return spills;
}

unsigned lk_function_registers(const lk_function *function)
{
    /* Far below the 64 that a full block allows, even for an estimate. */
    enum { SURELY_FEW = 24 };
    lk_table *registers = &function->module->source->registers;
    const bool bounded = function->signature->max_threads || function->signature->required_block[0];
    if (!lk_table_find(registers, function->name, strlen(function->name)) && !bounded &&
        function->properties.registers > SURELY_FEW)
        ask_ptxas(function, 0, registers);
    return (unsigned)lk_table_at(registers, function->name)->value;
}

bool lk_function_spills(const lk_function *function, uint64_t *bytes)
{
    lk_table *registers = &function->module->source->registers, compiled = {0};
    const uint64_t stated = lk_table_at(registers, function->name)->value;
    *bytes = 0;
    if (stated && !(stated & LK_CUBIN_HAS_STACK))
        return true;
    *bytes = ask_ptxas(function, 0, &compiled);
    const uint64_t found = lk_table_at(&compiled, function->name)->value;
    if (!stated)
        lk_table_at(registers, function->name)->value = found;
    else if ((unsigned)found > (unsigned)stated) /* it was built with -maxrregcount */
        *bytes = ask_ptxas(function, (unsigned)stated, &compiled);
    lk_table_clear(&compiled);
    return found != 0;
}
