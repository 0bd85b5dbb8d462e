/* The mock's side of lk_mock_environment. */
#pragma once

#include <lockstep/mock_child.h>

enum { LK_MAX_DEVICES = 16 };

/* The strings in *out are the environment's own. */
lk_status lk_mock_options_from_environment(lk_mock_options *out, lk_error *err);
