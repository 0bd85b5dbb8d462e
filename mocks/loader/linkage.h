/* How a program is linked to CUDA, as far as its file tells. */
#pragma once

#include <stdbool.h>

/* Whether its symbols show NVIDIA's runtime within it. False for a file that cannot be read. */
bool lk_has_static_runtime(const char *path);
