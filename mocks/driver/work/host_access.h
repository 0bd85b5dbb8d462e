/* Judges the host's accesses that the guard has stopped, and those of its input and output. */
#pragma once

/* Any other system call that meets a closed page or device memory fails with EFAULT.
 * This looks for that in the thread's errno, at the start of each call and when the thread or
 * process ends. */
void lk_guard_check_errno(void);

/* At the end of a call: poisons the stack that the functions which the program calls next will use.
 */
void lk_poison_dead_stack(void);
