/* What one thread has waited for counts as waited for by all, since the program's own locks cannot
 * be seen. So a race between two threads' work shows only if both submit before either waits. */
#pragma once

/* At the start of a call that may wait: lets the other threads get as far as they can first. Only a
 * thread's first waits, and ever fewer of its later ones, are held back. */
void lk_let_others_overtake(void);
