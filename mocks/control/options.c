#include "control/options.h"

#include "control/failure_plan.h"
#include "control/suppressions.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <internal/convert.h>
#include <inttypes.h>
#include <limits.h>
#include <lockstep/text.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_MULTIPROCESSORS = 1024 };

/* clang-format off */
#define NUMERIC_OPTIONS(X) \
    X(record) X(points) X(no_exec) X(strict) X(quiet) X(fold) X(allow) X(instruction_budget) \
    X(device_memory) X(compute_capability) X(threads) X(devices) X(multiprocessors) X(allow_crash) \
    X(cost) X(coverage) X(values) X(nan) X(reorders) X(schedule)
/* clang-format on */

lk_status lk_mock_options_check(const lk_mock_options *options, lk_error *err)
{
    const unsigned capability = options->compute_capability;
    if (capability && (capability < 50 || capability > 129))
        return lk_fail(err, LK_ERR_ARGUMENT, "compute capability %u.%u is not between 5.0 and 12.9",
                       capability / 10, capability % 10);
    if (options->devices > LK_MAX_DEVICES)
        return lk_fail(err, LK_ERR_ARGUMENT, "the mock presents at most %d devices, not %u",
                       LK_MAX_DEVICES, options->devices);
    if (options->multiprocessors > MOST_MULTIPROCESSORS)
        return lk_fail(err, LK_ERR_ARGUMENT, "a device has at most %d multiprocessors, not %u",
                       MOST_MULTIPROCESSORS, options->multiprocessors);
    if (options->device_memory > UINT64_C(1) << 40)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "the mock presents at most 1 TiB of device memory, not %" PRIu64 " bytes",
                       options->device_memory);
    lk_failure_plan plan;
    LK_TRY(lk_failure_plan_parse(options->fail, &plan, err));
    lk_suppressions suppressions;
    LK_TRY(lk_suppressions_read(options->suppressions, &suppressions, err));
    lk_suppressions_free(&suppressions);
    return LK_OK;
}

/* The child may change its working folder, so paths travel in absolute form. */
static lk_status append_path(lk_text *text, const char *path, lk_error *err)
{
    char absolute[PATH_MAX];
    if (!path || !*path)
        return LK_OK;
    if (!realpath(path, absolute))
        return lk_fail(err, LK_ERR_IO, "cannot find %s: %s", path, strerror(errno));
    lk_text_printf(text, "%s", absolute);
    return LK_OK;
}

lk_status lk_mock_environment(const lk_mock_options *options, const char *report_folder,
                              lk_mock_env *out, lk_error *err)
{
    *out = (lk_mock_env){0};
    LK_TRY(lk_mock_options_check(options, err));
    lk_text entries[LK_MOCK_ENV_COUNT] = {0};
    lk_text_printf(&entries[0], LK_MOCK_ENV_REPORT "=");
    lk_text_printf(&entries[1], LK_MOCK_ENV_SUPPRESSIONS "=");
    lk_text_printf(&entries[2], LK_MOCK_ENV_FAIL "=%s", options->fail ? options->fail : "");
    lk_text_printf(&entries[3], LK_MOCK_ENV_OPTIONS "=");
#define FORMAT(name)                                                                               \
    if (options->name)                                                                             \
        lk_text_printf(&entries[3], #name "=%" PRIu64 " ", (uint64_t)options->name);
    NUMERIC_OPTIONS(FORMAT)
#undef FORMAT

    lk_status status = append_path(&entries[0], report_folder, err);
    if (status == LK_OK)
        status = append_path(&entries[1], options->suppressions, err);
    for (size_t i = 0; i < LK_MOCK_ENV_COUNT; i++) {
        out->entries[i] = entries[i].data;
        if (entries[i].failed)
            status = lk_fail(err, LK_ERR_MEMORY, "no memory for the mock's environment");
    }
    if (status != LK_OK)
        lk_mock_env_free(out);
    return status;
}

void lk_mock_env_free(lk_mock_env *env)
{
    for (size_t i = 0; i < LK_MOCK_ENV_COUNT; i++)
        free(env->entries[i]);
    *env = (lk_mock_env){0};
}

static bool set_option(lk_mock_options *options, const char *word, size_t length)
{
    const size_t name_length = strcspn(word, "= ");
    if (name_length == length || !isdigit((unsigned char)word[name_length + 1]))
        return false;
    char *end = NULL;
    errno = 0;
    const uint64_t value = strtoull(word + name_length + 1, &end, 10);
    if (errno || end != word + length)
        return false;
#define SET(name)                                                                                  \
    if (strncmp(word, #name "=", name_length + 1) == 0) {                                          \
        options->name = (__typeof__(options->name))value;                                          \
        return options->name == value;                                                             \
    }
    NUMERIC_OPTIONS(SET)
#undef SET
    return false;
}

static FILE *open_about(long process, const char *topic)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%ld/%s", process, topic);
    return fopen(path, "re");
}

/* A program may clear its own environment, and one that is linked statically may clear its
 * child's. The settings are then those that this process, or its nearest ancestor, began with. */
static void recover_settings(void)
{
    char *line = NULL;
    size_t capacity = 0;
    for (long process = getpid(); process > 0 && !getenv(LK_MOCK_ENV_REPORT);) {
        FILE *file = open_about(process, "environ");
        while (file && getdelim(&line, &capacity, '\0', file) > 0) {
            char *value = line;
            if (lk_starts_with(line, "LOCKSTEP_MOCK_") && strsep(&value, "=") && value)
                (void)setenv(line, value, 0);
        }
        if (file)
            (void)fclose(file);
        file = open_about(process, "status");
        process = 0;
        while (file && !process && getline(&line, &capacity, file) > 0)
            process = lk_starts_with(line, "PPid:") ? strtol(line + 5, NULL, 10) : 0;
        if (file)
            (void)fclose(file);
    }
    free(line);
}

const char *lk_mpi_rank(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                            "MV2_COMM_WORLD_RANK"};
    for (size_t i = 0; i < LK_COUNT(variables); i++)
        if (getenv(variables[i]))
            return getenv(variables[i]);
    return NULL;
}

void lk_mock_tell_launcher(const char *what, const char *why)
{
    const char *path = getenv(LK_MOCK_ENV_TROUBLE);
    const int file = path ? open(path, O_WRONLY | O_CLOEXEC) : -1;
    /* Where even that takes space, the file's absence tells as much. */
    if (path && dprintf(file, "%.400s: %.400s", what, why) < 0)
        (void)unlink(path);
    if (file >= 0)
        close(file);
}

lk_status lk_mock_options_from_environment(lk_mock_options *out, lk_error *err)
{
    recover_settings();
    *out = (lk_mock_options){.fail = getenv(LK_MOCK_ENV_FAIL),
                             .suppressions = getenv(LK_MOCK_ENV_SUPPRESSIONS)};
    const char *words = getenv(LK_MOCK_ENV_OPTIONS);
    while (words && *(words += strspn(words, " "))) {
        const size_t length = strcspn(words, " ");
        if (!set_option(out, words, length))
            return lk_fail(err, LK_ERR_ARGUMENT, LK_MOCK_ENV_OPTIONS " has a bad setting, '%.*s'",
                           (int)length, words);
        words += length;
    }
    return LK_OK;
}
