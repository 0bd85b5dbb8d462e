#define ORACLE_VOLUME lk_euler_oracle_volume_fp64
#include "volume_body.h"
