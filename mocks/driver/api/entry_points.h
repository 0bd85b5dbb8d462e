/* What the generated sources share with the written ones. It needs no CUDA header, since they
 * define functions without regard to their parameters. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *name;
    int version; /* of the toolkit that introduced this form */
    int (*legacy)(void);
    int (*per_thread)(void); /* the same, unless it has such a form */
} lk_entry_point;

/* The forms of each name, oldest first. It ends with a null name. */
extern const lk_entry_point lk_entry_points[];

/* The body of each function that has no implementation. */
int lk_unsupported_call(const char *function);
