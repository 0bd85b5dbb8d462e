/* How a suite declares its gates. A folder in gates/suites/ is one CMocka program:
 *
 *     static const lk_gate gates[] = {
 *         {"solver_equals_oracle", solver_equals_oracle, .runs_on = LK_ON_ANY_DEVICE},
 *     };
 *     LK_SUITE("heat", gates)
 *
 * Each gate runs in a process of its own, with its device already chosen. */
#ifndef LOCKSTEP_GATE_H
#define LOCKSTEP_GATE_H

#include <lockstep/result.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

#include <cmocka.h>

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

int lk_suite_main(const char *suite, const lk_gate *gates, size_t count, int argc, char **argv);

#define LK_SUITE(suite, gates)                                                                     \
    int main(int argc, char **argv)                                                                \
    {                                                                                              \
        return lk_suite_main(suite, gates, LK_COUNT(gates), argc, argv);                           \
    }

bool lk_gate_on_gpu(void);

/* Says what the gate measured; this becomes the message of its pass. */
void lk_gate_note(const char *format, ...) LK_PRINTF(1, 2);

/* Ends the gate as skipped. */
void lk_gate_skip(const char *format, ...) LK_PRINTF(1, 2) __attribute__((noreturn));

/* Metrics and exhibits added here reach the result of the whole run. */
lk_result *lk_gate_result(void);

/* The path of a file in fixtures/, and of a new file in a folder that is removed when the gate
 * ends. Both stay valid until then. */
const char *lk_gate_fixture(const char *relative);
const char *lk_gate_scratch(const char *name);

/* Fails the gate unless `checksum` is the one stored under `name` in the suite's golden file. */
void lk_gate_golden(const char *name, uint64_t checksum);

LK_END_API
#endif
