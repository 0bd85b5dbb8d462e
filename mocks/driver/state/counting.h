/* What the driver does for the settings `cost` and `coverage`. Without them, these do nothing. */
#pragma once

#include "driver/state/module.h"

#include <internal/costs.h>

/* The program has handed over this code, whether or not it will run. */
void lk_count_code(const lk_device_code *code);

/* A module has just been loaded, or is about to be destroyed. */
void lk_counting_open(const lk_loaded_module *module);
void lk_counting_close(const lk_loaded_module *module);

/* Gives a launch of the module's the observers that are wanted, which last until the next. */
void lk_counting_attach(const lk_loaded_module *module, lk_ptx_launch *launch);

bool lk_counts_costs(void);

/* Puts a cost of the program down to the place that asked for the call or the work at hand. */
void lk_count_call(lk_cost cost, uint64_t amount);

/* count_work.c. Counting a launch also attaches its observers. */
void lk_count_launch(const lk_function *function, lk_ptx_launch *launch);
void lk_count_copy(const CUDA_MEMCPY3D *copy, uint64_t source, uint64_t target);
void lk_count_fill(const CUDA_MEMSET_NODE_PARAMS *fill);
