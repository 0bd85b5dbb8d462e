/* Holds a program's output to what it printed on a real GPU. */
#include <lockstep/gate.h>
#include <lockstep/input.h>
#include <lockstep/process.h>

#include <string.h>

/* The next line that is no comment; "" at the end. */
static const char *next_line(char **rest)
{
    const char *line = strtok_r(*rest, "\r\n", rest);
    while (line && line[0] == '#')
        line = strtok_r(*rest, "\r\n", rest);
    return line ? line : "";
}

size_t lk_gate_compare_answers(char *expected, char *found, lk_text *differences)
{
    enum { MOST_SHOWN = 1500 };
    for (size_t agreed = 0, number = 1;; number++) {
        const char *wanted = next_line(&expected), *given = next_line(&found);
        if (!*wanted && !*given)
            return agreed;
        if (strcmp(wanted, given) == 0)
            agreed++;
        else if (differences->length < MOST_SHOWN)
            lk_text_printf(differences, "\nanswer %zu\n- %s\n+ %s", number, wanted, given);
    }
}

void lk_gate_answers(const char *program, const char *fixture)
{
    static lk_text expected, differences; /* a failure jumps out */
    static lk_process_outcome ended;
    const char *argv[] = {lk_gate_installed("bin/lockstep"), "mock", lk_gate_installed(program),
                          NULL};
    const lk_process probe = {.argv = lk_gate_on_gpu() ? argv + 2 : argv};
    lk_error err;
    if (lk_input_read(lk_gate_fixture(fixture), 1 << 24, &expected, &err) != LK_OK ||
        lk_process_run(&probe, &ended, &err) != LK_OK)
        lk_gate_fail("%s", err.message);
    if (lk_gate_on_gpu() && strstr(ended.err, "error while loading shared libraries"))
        lk_gate_skip("%s", ended.err);
    if (!*ended.out || !expected.length)
        lk_gate_fail("nothing to compare; %s %s: %s", program, ended.ending, ended.err);

    const size_t agreed = lk_gate_compare_answers(expected.data, ended.out, &differences);
    if (differences.length || differences.failed)
        lk_gate_fail("%s (+) differs from %s (-)%s", program, fixture,
                     lk_text_string(&differences));
    lk_gate_note("%zu lines as in %s", agreed, fixture);
}
