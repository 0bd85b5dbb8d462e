#define LK_EULER_SINGLE
#define ORACLE_VOLUME lk_euler_oracle_volume_fp32
#include "volume_body.h"
