#define LK_EULER_SINGLE
#include "callback.h"
#include "inline.h"

const euler_stages lk_euler_stages_fp32[2] = {CALLBACK_STAGES, INLINE_STAGES};
