#include "answers.h"

#include <internal/convert.h>
#include <lockstep/assert.h>
#include <lockstep/device_choice.h>
#include <lockstep/gate.h>
#include <lockstep/input.h>
#include <lockstep/process.h>

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#define ANSWERS "libraries/answers.txt"

const char *library_program(const char *name)
{
    char relative[64];
    (void)snprintf(relative, sizeof relative, "libexec/lockstep/%s", name);
    const char *path = lk_gate_installed(relative);
    if (access(path, X_OK) != 0)
        lk_gate_skip("%s was not built, since the toolkit lacks the header of cuBLAS, cuSOLVER, "
                     "cuSPARSE, cuFFT, cuRAND or NCCL",
                     name);
    return path;
}

void skip_without_cpu_libraries(const char *message)
{
    const char *cause =
        strstr(message, "is computed on the mock by") ?: strstr(message, "KISS FFT");
    if (cause)
        lk_gate_skip("a call %.*s", (int)strcspn(cause, "\n"), cause);
}

/* The sums are of some hundred elements near 1, so one near 0 is no more exact than the others. */
static bool sums_agree(char **wanted, char **given)
{
    const long digits = strtol(*wanted + 1, wanted, 10);
    if (strtol(*given + 1, given, 10) != digits || **wanted != ':' || **given != ':')
        return false;
    const double a = lk_strtod(*wanted + 1, wanted), b = lk_strtod(*given + 1, given);
    return fabs(a - b) <= pow(10, (double)-digits) * fmax(fabs(a), 10);
}

static bool lines_agree(char *wanted, char *given)
{
    while (*wanted == *given && *wanted && *wanted != '\n')
        if (*wanted != '~')
            wanted++, given++;
        else if (!sums_agree(&wanted, &given))
            return false;
    return *wanted == *given;
}

static char *after_line(char *line)
{
    return line + strcspn(line, "\n") + (strchr(line, '\n') != NULL);
}

/* Returns `found` with each line that agrees with its stored one replaced by that. */
static char *align(char *expected, char *found, lk_text *aligned)
{
    for (; *found; found = after_line(found)) {
        if (lk_starts_with(found, " ** ")) /* cuBLAS's own complaint */
            continue;
        while (*expected == '#')
            expected = after_line(expected);
        const char *line = lines_agree(expected, found) ? expected : found;
        lk_text_printf(aligned, "%.*s\n", (int)strcspn(line, "\n"), line);
        expected = after_line(expected);
    }
    assert_non_null(aligned->data);
    return aligned->data;
}

/* `failing` is a call for the mock to fail, or NULL. */
static size_t compare(const char *failing, lk_text *differences)
{
    static lk_text expected, aligned; /* a failure jumps out */
    static lk_process_outcome ended;
    const char *lockstep = lk_gate_installed("bin/lockstep"),
               *probe = library_program("library_probe");
    const char *plain[] = {lockstep, "mock", probe, NULL};
    const char *failed[] = {lockstep, "mock", "--fail", failing, probe, NULL};
    const char **argv = failing ? failed : lk_gate_on_gpu() ? plain + 2 : plain;
    lk_assert_ok(lk_input_read(lk_gate_fixture(ANSWERS), 1 << 24, &expected, LK_ERR));

    lk_assert_ok(lk_process_run(&(lk_process){.argv = argv}, &ended, LK_ERR));
    if (lk_gate_on_gpu() && strstr(ended.err, "error while loading shared libraries"))
        lk_gate_skip("%s", ended.err);
    skip_without_cpu_libraries(ended.err);
    lk_assert(*ended.out, "nothing to compare; the probe %s: %s", ended.ending, ended.err);
    return lk_gate_compare_answers(expected.data, align(expected.data, ended.out, &aligned),
                                   differences);
}

void libraries_answer_as_on_a_gpu(void **state)
{
    (void)state;
    lk_device_choice device;
    if (lk_gate_on_gpu()) {
        lk_assert_ok(lk_choose_device(LK_TARGET_GPU, &device, LK_ERR));
        if (!strstr(device.name, "H100") && !strstr(device.name, "H200"))
            lk_gate_skip("the stored answers are an H100's, and this is %s", device.name);
    }
    static lk_text differences;
    const size_t agreed = compare(NULL, &differences);
    lk_assert(!differences.length && !differences.failed,
              "the probe (+) differs from " ANSWERS " (-)%s", lk_text_string(&differences));
    lk_gate_note("%zu lines as in " ANSWERS, agreed);
}

void one_wrong_answer_is_caught(void **state)
{
    (void)state;
    static lk_text differences;
    compare("cublasZgerc:1", &differences);
    const char *first = strstr(lk_text_string(&differences), "\n+ ");
    assert_string_equal(first ? first : "",
                        "\n+ level_2: Zgerc(4, 3, alpha, x, 1, y, 2, a, LD) -> 13");
}

void a_sum_must_agree_to_its_digits(void **state)
{
    (void)state;
    char stored[] = "f -> 0 x=~4:100 p=3";
    assert_true(lines_agree(stored, (char[]){"f -> 0 x=~4:100.009 p=3"}));
    assert_false(lines_agree(stored, (char[]){"f -> 0 x=~4:100.011 p=3"}));
    assert_false(lines_agree(stored, (char[]){"f -> 0 x=~4:nan p=3"}));
    assert_false(lines_agree(stored, (char[]){"f -> 0 x=~2:100 p=3"}));
    assert_false(lines_agree(stored, (char[]){"f -> 0 x=~4:100 p=4"}));
    assert_false(lines_agree(stored, (char[]){"f -> 0 x=~4:100"}));
}
