/* What passes between the runner and a suite program.
 *
 * `PROGRAM --list` prints a line "SUITE/GATE WHERE" for each gate. `PROGRAM GATE DEVICE` runs one.
 * It passed only if the program exits with 0 and has left a result that says so: a gate that calls
 * exit(0) half way leaves none. */
#pragma once

#define LK_ENV_GATE_FOLDER "LOCKSTEP_GATE_FOLDER" /* for scratch files and the result */
#define LK_ENV_GATE_UPDATE "LOCKSTEP_GATE_UPDATE" /* set: report checksums, do not compare them */
#define LK_ENV_FIXTURES "LOCKSTEP_FIXTURES"

/* An ordinary result, whose last check is the gate's own, with the key "goldens" added. */
#define LK_GATE_RESULT_FILE ".gate-result.json"

/* The characters of a suite's or gate's name, which must survive shells, wildcards and CMake. */
#define LK_GATE_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.+"

/* WHERE, indexed by lk_gate_device. */
static const char *const lk_gate_device_names[] = {"host", "any", "mock", "gpu"};
