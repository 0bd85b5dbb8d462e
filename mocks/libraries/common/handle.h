/* The objects behind a library's handles. A handle is a number that fits an int and is never used
 * again, so a stale one is always caught. All is guarded by the driver's lock. */
#pragma once

#include "libraries/common/entry.h"

/* Returns the zeroed object, or NULL if memory runs out. */
void *lk_handle_add(const lk_handle_kind *kind, void **handle);

/* NULL if `handle` is no living object of that kind. One that was destroyed is a finding. */
void *lk_handle_find(const lk_entry *caller, const lk_handle_kind *kind, const void *handle);

/* Likewise false; to destroy one again is a finding. */
bool lk_handle_remove(const lk_entry *caller, const lk_handle_kind *kind, const void *handle);
