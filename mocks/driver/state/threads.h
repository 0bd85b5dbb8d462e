/* What the program's own threads are doing, as far as the system tells. */
#pragma once

#include <stdbool.h>

/* Whether it has any beside the caller. Those that the mock has started do not count. */
bool lk_program_has_other_threads(void);

/* True also for one that has ended. */
bool lk_thread_sleeps(int id);

/* Whether one beside the caller could run now. */
bool lk_another_thread_runs(void);

/* Whether no other runs until the caller makes a system call, once the mock's own have gone to
 * sleep. *company says that the program has others, which all wait at a lock, as those of a pool
 * do. */
bool lk_thread_runs_alone(bool *company);

/* In a forked child. */
void lk_threads_forget(void);
