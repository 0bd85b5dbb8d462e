/* Lets a suite that is linked with NVIDIA's libcudart run its gates on the mock. */
#pragma once

#include <lockstep/device_choice.h>
#include <lockstep/gate.h>

/* The loader binds libcudart before main, and only the mock's own can drive the mock. So if this
 * process has another and the gate is to run on the mock, the program starts again with `argv` and
 * the mock's in its place. Returns if that is not needed, or cannot be done. */
lk_status lk_restart_on_mock_runtime(const lk_gate *gate, lk_target wanted, char **argv,
                                     lk_error *err);
