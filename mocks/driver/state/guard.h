/* Catches host code that touches memory which it must not, by page protection.
 *
 * Device memory is never accessible. Pages of pinned and managed memory are closed while work that
 * the host has not waited for uses them; the fault is then judged on the very byte. */
#pragma once

#include "driver/state/buffer.h"

#include <sys/mman.h>

enum { LK_PAGES_OPEN = PROT_READ | PROT_WRITE };

/* The modes of work that keep the host from reading. */
unsigned lk_guard_changes_to(const lk_buffer *buffer);
bool lk_guard_protect(const lk_buffer *buffer, uint64_t begin, uint64_t end, int access);
void lk_guard_open_pages(lk_buffer *buffer);

/* Work has touched the buffer; or the host has waited for some. */
void lk_guard_watch(lk_buffer *buffer);
void lk_guard_review(void);

/* Opens pages for the mock's own use, until lk_guard_settle. */
void lk_guard_lift(lk_buffer *buffer);
void lk_guard_lift_all(void);

/* Brings the protection up to date. Called whenever the lock is let go. */
void lk_guard_settle(void);

void lk_guard_forget(lk_buffer *buffer);
void lk_guard_forget_all(void);
