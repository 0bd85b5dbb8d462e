/* Judges the host's accesses that the guard has stopped, and those of its input and output. */
#pragma once

/* Any other system call that meets a closed page or device memory fails with EFAULT.
 * This looks for that in the thread's errno, at the start of each call and when the thread or
 * process ends. */
void lk_guard_check_errno(void);
