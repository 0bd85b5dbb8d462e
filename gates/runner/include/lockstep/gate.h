/* How a suite declares its gates. A folder in gates/suites/ is one CMocka program:
 *
 *     static const lk_gate gates[] = {
 *         {"solver_equals_oracle", solver_equals_oracle, .runs_on = LK_ON_ANY_DEVICE},
 *     };
 *     LK_SUITE("heat", gates)
 *
 * Each gate runs in a process of its own, with its device already chosen. On the mock every check
 * is on and strict: a finding, a leak or an unsupported call fails the gate. */
#ifndef LOCKSTEP_GATE_H
#define LOCKSTEP_GATE_H

#include <lockstep/mock.h>
#include <lockstep/result.h>
#include <lockstep/text.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#include <cmocka.h>
#ifdef __cplusplus
}
#endif

LK_BEGIN_API

typedef enum {
    LK_ON_HOST,       /* needs no device */
    LK_ON_ANY_DEVICE, /* runs on the mock or on a GPU, whichever was chosen */
    LK_ON_MOCK,       /* needs the mock's record, whatever was chosen */
    LK_ON_GPU         /* needs a GPU; skipped with that reason elsewhere */
} lk_gate_device;

typedef struct {
    const char *name;
    void (*body)(void **state); /* `*state` starts as `data` */
    lk_gate_device runs_on;
    const void *data;
} lk_gate;

/* A gate that is named after its body. */
#define LK_GATE(body, runs_on) {#body, body, runs_on, NULL}

/* With no arguments, runs every gate. `--list` names them, and `NAME [DEVICE]` runs one in this
 * very process, as a debugger or compute-sanitizer needs. */
int lk_suite_main(const char *suite, const lk_gate *gates, size_t count, int argc, char **argv);

#define LK_SUITE(suite, gates)                                                                     \
    int main(int argc, char **argv)                                                                \
    {                                                                                              \
        return lk_suite_main(suite, gates, LK_COUNT(gates), argc, argv);                           \
    }

bool lk_gate_on_gpu(void);

/* The mock's controls, in a gate that runs on it. */
const lk_mock *lk_gate_mock(void);

/* Fails the gate if the mock has found anything so far, then resets it with `options` and strict.
 * The mock's own reset would discard findings unseen. */
void lk_gate_mock_reset(lk_mock_options options);

/* For a negative control: fails the gate unless the mock has a finding of `kind` whose message
 * holds `words`. Until the next lk_gate_mock_reset, findings of that kind are then accepted. */
void lk_gate_expect_finding(lk_finding_kind kind, const char *words);

typedef struct {
    const char *gate;
    const char *function;  /* its name in the PTX */
    const char *from, *to; /* each `from` in its text is replaced */
    const char *words;
} lk_gate_mutant;

/* For a negative control: runs another gate of this suite on the mock, in a child, with one
 * function altered. Fails this gate unless that one fails with `words`. It needs no device itself.
 */
void lk_gate_rejects_mutant(const lk_gate_mutant *mutant);

/* Ends the gate as failed. */
void lk_gate_fail(const char *format, ...) LK_PRINTF(1, 2) __attribute__((noreturn));

/* Says what the gate measured; this becomes the message of its pass. */
void lk_gate_note(const char *format, ...) LK_PRINTF(1, 2);

/* Ends the gate as skipped. */
void lk_gate_skip(const char *format, ...) LK_PRINTF(1, 2) __attribute__((noreturn));

/* Metrics and exhibits added here reach the result of the whole run. A failed check added here
 * fails the gate. */
lk_result *lk_gate_result(void);

/* The path of a file in fixtures/, of one in the installation ("bin/lockstep"), and of a new file
 * in a folder that is removed when the gate ends. All stay valid until then. */
const char *lk_gate_fixture(const char *relative);
const char *lk_gate_installed(const char *relative);
const char *lk_gate_scratch(const char *name);

/* Fails the gate unless `checksum` is the one stored under `name` in fixtures/golden/SUITE.json.
 * `lockstep gates --update-goldens` writes that file. */
void lk_gate_golden(const char *name, uint64_t checksum);

/* Runs the installed `program` on the gate's device, and fails the gate unless it prints the lines
 * of `fixture`, in which "#" starts a comment line. Its exit code and findings do not count. */
void lk_gate_answers(const char *program, const char *fixture);

/* The comparison alone, which takes both texts apart. Returns how many lines agree. */
size_t lk_gate_compare_answers(char *expected, char *found, lk_text *differences);

LK_END_API
#endif
