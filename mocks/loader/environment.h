/* The changes to its environment that lead a process to the mock. */
#pragma once

#include "variables.h"

#include <lockstep/file.h>
#include <lockstep/text.h>

typedef struct {
    lk_text entries[LK_VARIABLES]; /* "NAME=value", or empty for no change */
    int folder; /* 0, or a descriptor that they name Lockstep's folder by; it survives an exec */
} lk_loader_environment;

/* With `preload`, every process loads the mock's runtime as it starts. Release the changes even
 * after a failure, but only once the processes have ended. */
lk_status lk_loader_environment_create(lk_loader_environment *changes, bool preload, lk_error *err);

/* Those that have a real driver load `library`, in children too, whatever environment they get. */
lk_status lk_loader_environment_inject(lk_loader_environment *changes, const char *library,
                                       lk_error *err);

void lk_loader_environment_free(lk_loader_environment *changes);

/* lib/lockstep, by a name that the dynamic linker takes as it is. If that needs a descriptor, it is
 * stored, for the caller to close. */
lk_status lk_loader_folder(lk_path *folder, int *descriptor, lk_error *err);
