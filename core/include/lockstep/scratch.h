/* Private temporary folders. */
#ifndef LOCKSTEP_SCRATCH_H
#define LOCKSTEP_SCRATCH_H

#include <lockstep/file.h>

LK_BEGIN_API

/* Creates an empty folder under $TMPDIR or /tmp, and gives its absolute path. */
lk_status lk_scratch_create(lk_path *folder, lk_error *err);

/* Removes the folder with all that is in it, following no links. Accepts an empty path. */
void lk_scratch_remove(const lk_path *folder);

LK_END_API
#endif
