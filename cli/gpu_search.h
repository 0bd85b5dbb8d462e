/* The start of a command that runs a program on a real GPU. */
#pragma once

#include <internal/command.h>

#include <lockstep/device_choice.h>

/* Names the GPU in the result. If there is none, its name is empty and the result has a skip that a
 * report passes over; or, if it is `required`, that is an error. */
lk_status lk_find_gpu(bool required, const lk_invocation *call, lk_device_choice *gpu,
                      lk_error *err);
