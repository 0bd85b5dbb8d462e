/* The instructions of a module that threads have run, for `lockstep mutate` to choose from. */
#pragma once

#include "ptx/launch.h"

typedef struct lk_instruction_list lk_instruction_list;

/* Has the launch add to its module's list, which is made if *list is NULL. The module must keep its
 * instructions in place. False without memory. */
bool lk_instruction_list_attach(lk_instruction_list **list, lk_ptx_launch *launch);

/* Tells of those that have run since the last time, but for the toolkit's own, with the fields that
 * control/mutation.h gives. False without memory. */
bool lk_instruction_list_tell(lk_instruction_list *list,
                              void (*tell)(bool is_function, const char *fields));

/* Accepts NULL. */
void lk_instruction_list_free(lk_instruction_list *list);
