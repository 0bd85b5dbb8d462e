#include "driver/state/registers.h"

#include "driver/state/ptxas_cache.h"
#include "ptx/image/cubin.h"

#include <ctype.h>
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* The program may reap the child itself, so what it wrote is all that counts. */
static void run_ptxas(const char *const *argv, int input, int output, int log)
{
    /* A report folder of its own keeps it off the mock, whose checks would slow it down. */
    char *const environment[] = {LK_MOCK_ENV_REPORT "=/dev/null", NULL};
    pid_t child = 0;
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, log, STDERR_FILENO);
    if (posix_spawnp(&child, argv[0], &files, NULL, (char *const *)argv, environment) != 0)
        child = 0;
    posix_spawn_file_actions_destroy(&files);
    while (child && waitpid(child, NULL, 0) < 0 && errno == EINTR) {
    }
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
static void append_kernel(lk_text *text, const char *ptx, const char *kernel)
{
    const size_t length = strlen(kernel);
    const char *kept = ptx;
    for (const char *at = ptx; (at = strstr(at, ".entry "));) {
        const char *name = at + strlen(".entry "), *end = end_of_kernel(name), *line = at;
        while (line > kept && line[-1] != '\n')
            line--;
        const bool wanted = strncmp(name, kernel, length) == 0 && strchr("( \n", name[length]);
        if (end && !wanted && *line == '.') {
            lk_text_append(text, kept, (size_t)(line - kept));
            kept = end;
        }
        at = end && *line == '.' ? end : name;
    }
    lk_text_append(text, kept, strlen(kept));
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

/* A hash of what it says of its version; 0 if it is not installed. */
static uint64_t version_of(const char *ptxas)
{
    size_t size;
    const int file = memfd_create("version", MFD_CLOEXEC);
    if (file >= 0)
        run_ptxas((const char *const[]){ptxas, "--version", NULL}, file, file, file);
    char *said = contents(file, &size);
    const uint64_t version = size ? lk_hash(said, size) : 0;
    free(said);
    return version;
}

typedef struct {
    const char *ptxas, *kernel;
    lk_text ptx;
    unsigned capability, most_registers;
} compilation;

static lk_ptxas_answer compile(const void *question)
{
    const compilation *asked = question;
    char architecture[32], limit[32];
    /* The suffix also admits PTX that is for this device alone, as Numba's is. */
    (void)snprintf(architecture, sizeof architecture, "-arch=sm_%u%s", asked->capability,
                   asked->capability >= 90 ? "a" : "");
    (void)snprintf(limit, sizeof limit, "-maxrregcount=%u", asked->most_registers);
    const char *const argv[] = {asked->ptxas,  architecture, "-e",
                                asked->kernel, "-o",         "/proc/self/fd/1",
                                "-v",          "/dev/stdin", asked->most_registers ? limit : NULL,
                                NULL};
    const int ptx = memfd_create("ptx", MFD_CLOEXEC), cubin = memfd_create("cubin", MFD_CLOEXEC),
              log = memfd_create("log", MFD_CLOEXEC);
    if (log >= 0 && write(ptx, asked->ptx.data, asked->ptx.length) == (ssize_t)asked->ptx.length)
        run_ptxas(argv, ptx, cubin, log);
    close(ptx);
    size_t size;
    char *said = contents(log, &size), *code = contents(cubin, &size);
    lk_table registers = {0};
    if (size > 0)
        (void)lk_image_read_registers(code, size, &registers, NULL);
    const lk_ptxas_answer answer = {lk_table_at(&registers, asked->kernel)->value, spills_in(said)};
    lk_table_clear(&registers);
    free(said);
    free(code);
    return answer;
}

static lk_ptxas_answer ask_ptxas(const lk_function *function, unsigned most_registers)
{
    const int kept = errno;
    lk_table *registers = &function->module->source->registers;
    compilation asked = {.kernel = function->name,
                         .capability = lk_driver.settings.compute_capability,
                         .most_registers =
                             most_registers
                                 ?: (unsigned)lk_table_at(registers, LK_REGISTER_LIMIT)->value};
    append_kernel(&asked.ptx, function->module->source->ptx.data, function->name);
    const char *toolkit = getenv("CUDA_HOME") ?: getenv("CUDA_PATH") ?: "/usr/local/cuda";
    lk_path installed = {""};
    (void)lk_path_format(&installed, NULL, "%s/bin/ptxas", toolkit);
    /* The one on the PATH may be missing, or older than the PTX. */
    const char *const programs[] = {"ptxas", installed.text};
    static uint64_t versions[LK_COUNT(programs)];
    lk_ptxas_answer answer = {0};
    for (size_t i = 0; i < LK_COUNT(programs) && !answer.registers && !asked.ptx.failed; i++) {
        asked.ptxas = programs[i];
        versions[i] = versions[i] ?: version_of(asked.ptxas);
        const uint64_t key[] = {versions[i], asked.capability, asked.most_registers,
                                lk_hash(asked.kernel, strlen(asked.kernel)),
                                lk_hash(asked.ptx.data, asked.ptx.length)};
        if (versions[i] && (i == 0 || versions[i] != versions[0]))
            answer = lk_ptxas_cached(lk_hash(key, sizeof key), compile, &asked);
    }
    lk_text_free(&asked.ptx);
    errno = kept;
    return answer;
}

bool lk_function_may_lack_registers(const lk_function *function)
{
    /* Far below the 64 that a full block allows, even for an estimate. */
    enum { SURELY_FEW = 24 };
    const bool bounded = function->signature->max_threads || function->signature->required_block[0];
    return !bounded && function->properties.registers > SURELY_FEW;
}

unsigned lk_function_registers(const lk_function *function)
{
    lk_table *registers = &function->module->source->registers;
    if (!lk_table_find(registers, function->name, strlen(function->name)) &&
        lk_function_may_lack_registers(function)) {
        const uint64_t found = ask_ptxas(function, 0).registers;
        lk_table_at(registers, function->name)->value = found;
    }
    return (unsigned)lk_table_at(registers, function->name)->value;
}

bool lk_function_spills(const lk_function *function, uint64_t *bytes)
{
    lk_table *registers = &function->module->source->registers;
    const uint64_t stated = lk_table_at(registers, function->name)->value;
    *bytes = 0;
    if (stated && !(stated & LK_CUBIN_HAS_STACK))
        return true;
    const lk_ptxas_answer found = ask_ptxas(function, 0);
    *bytes = found.spills;
    if (!stated)
        lk_table_at(registers, function->name)->value = found.registers;
    else if ((unsigned)found.registers > (unsigned)stated) /* it was built with -maxrregcount */
        *bytes = ask_ptxas(function, (unsigned)stated).spills;
    return found.registers != 0;
}
