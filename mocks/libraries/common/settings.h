/* Bodies for the functions that every library has. */
#pragma once

#include "libraries/common/entry.h"

/* Of the kind in the entry's `data`, or else the library's handle. The first takes `out`. The
 * second takes `handle`, or for another kind `out`. */
int lk_create(lk_request *request);
int lk_destroy(lk_request *request);

/* For what holds device memory, whose release waits for the device. */
int lk_wait_and_destroy(lk_request *request);

int lk_set_stream(lk_request *request); /* new_stream */
int lk_get_stream(lk_request *request); /* out */

/* The option is the entry's `variant`. */
int lk_set_option(lk_request *request); /* setting */
int lk_get_option(lk_request *request); /* out */

int lk_get_version(lk_request *request);  /* out */
int lk_get_property(lk_request *request); /* setting, out */

/* For advice that changes nothing on the mock. */
int lk_accept(lk_request *request);

#define LK_OPTION(set, get, option)                                                                \
    LK_ENTRY_WITH(set, QUERY, lk_set_option, LK_ARGUMENTS(handle, setting), .variant = (option))   \
    LK_ENTRY_WITH(get, QUERY, lk_get_option, LK_ARGUMENTS(handle, out), .variant = (option))
