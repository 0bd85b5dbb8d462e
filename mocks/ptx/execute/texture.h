/* The instructions on textures and surfaces. */
#pragma once

#include "ptx/execute/step.h"

void lk_run_texture(const lk_step *step);
