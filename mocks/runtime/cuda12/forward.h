/* libcudart.so.12 has no state: all its calls end in libcudart.so.13, which has the same names. */
#pragma once

/* That library's function, or NULL. */
void *lk_current_function(const char *name);
