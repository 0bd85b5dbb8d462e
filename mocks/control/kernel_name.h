/* How a user names a kernel: as in its PTX or by its unqualified C++ name, with `*` for any text.
 */
#pragma once

#include <stdbool.h>

bool lk_kernel_name_matches(const char *ptx_name, const char *name);
