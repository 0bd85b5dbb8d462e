/* What CUPTI calls before and after each call of the program. */
#pragma once

#include <cupti.h>

void CUPTIAPI lk_recorder_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                   const void *data);
