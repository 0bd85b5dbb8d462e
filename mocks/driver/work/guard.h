/* Catches host code that touches memory which it must not, by page protection.
 *
 * Device memory is never accessible. Pages of pinned and managed memory are closed while work that
 * the host has not waited for uses them; the fault is then judged on the very byte. */
#ifndef LOCKSTEP_DRIVER_GUARD_H
#define LOCKSTEP_DRIVER_GUARD_H

#include "driver/state/buffer.h"

/* Puts the fault handler in front of the program's, again if the program has replaced it. */
void lk_guard_install(void);

/* Work has touched the buffer; or the host has waited for some. */
void lk_guard_watch(lk_buffer *buffer);
void lk_guard_review(void);

/* Opens pages for the mock's own use, until lk_guard_settle. */
void lk_guard_lift(lk_buffer *buffer);
void lk_guard_lift_all(void);

/* Brings the protection up to date. Called whenever the lock is let go. */
void lk_guard_settle(void);

/* A system call that meets a closed page or device memory raises no signal, but fails with EFAULT.
 * This looks for that in the thread's errno, at the start of each call and when the thread or
 * process ends. */
void lk_guard_check_errno(void);

void lk_guard_forget(lk_buffer *buffer);
void lk_guard_forget_all(void);

#endif
