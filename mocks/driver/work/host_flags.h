/* How the host learns that work is over: by waiting, or by polling a flag that a kernel sets.
 *
 * The kernel has ended by the time that the host looks, so a loop would end as a single look does.
 * The first look is therefore shown the old value, and is a race unless a second follows. */
#pragma once

#include "driver/state/buffer.h"
#include "driver/state/fault.h"

void lk_host_learns(const lk_vclock *clock);

/* A kernel is about to write the buffer. */
void lk_flags_prepare(lk_buffer *buffer, const char *kernel);

/* It has done so, and has set flags in it or not. */
void lk_flags_note(lk_buffer *buffer, const char *kernel, bool signalled);

/* The host reads what `conflict` wrote as a flag. False if that is no polling; `race` would then be
 * the finding. The page is open, and the instruction will be stepped. */
bool lk_flags_read(lk_buffer *buffer, const lk_conflict *conflict, const lk_fault *fault,
                   const char *race);

/* After that step. */
void lk_flags_stepped(void);

/* At a wait: reports the flags that were looked at only once. */
void lk_flags_check_peeks(void);
void lk_flags_forget_peeks(void);
