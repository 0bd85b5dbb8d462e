/* The attributes that a launch or a kernel node may be given. */
#pragma once

#include "driver/state/work.h"

/* Hints are dropped. What changes the order or the shape of the work is kept, or refused. */
CUresult lk_launch_take_attribute(lk_launch *launch, CUlaunchAttributeID id,
                                  const CUlaunchAttributeValue *value);
