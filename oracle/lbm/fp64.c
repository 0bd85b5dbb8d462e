#include "engine.h"

void lk_lbm_oracle_fp64(lk_lbm_engine *engine)
{
    connect_engine(engine);
}
