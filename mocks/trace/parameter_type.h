/* What a kernel's C++ signature says about the buffers that it is given. */
#pragma once

#include <lockstep/array.h>

/* The type that parameter `index` of a demangled function points to, or that of the parts of a
 * vector or complex type. LK_DTYPE_COUNT for any other, and for a NULL signature. */
lk_dtype lk_parameter_type(const char *signature, size_t index);
