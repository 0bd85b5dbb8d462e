#pragma once

#include <lockstep/process.h>
#include <lockstep/result.h>

/* Of a program that has failed, as the result's "last_output". */
void lk_keep_last_output(const lk_process_outcome *ended, lk_result *result);
