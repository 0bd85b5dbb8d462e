#pragma once

#include <lockstep/device_choice.h>
#include <lockstep/gate.h>

/* Runs the gate in this process, which can run no other, and hands the verdict to the runner or,
 * without one, prints it. */
lk_status lk_gate_process(const char *suite, const lk_gate *gate, lk_target device,
                          lk_check_status *verdict, lk_error *err);
