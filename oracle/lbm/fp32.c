#define LK_LBM_SINGLE
#include "engine.h"

void lk_lbm_oracle_fp32(lk_lbm_engine *engine)
{
    connect_engine(engine);
}
