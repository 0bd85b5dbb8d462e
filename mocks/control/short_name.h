/* C++ functions and kernels as people call them. */
#pragma once

#include <lockstep/text.h>

/* Appends the name behind `symbol`, with no parameters or result: scale<float>. A long one loses
 * the namespaces of libraries, and then its innermost template arguments, which become "...". */
void lk_short_name(lk_text *name, const char *symbol);
