/* The libraries in the mock's folder, each of which stands in for NVIDIA's of the same name. */
#pragma once

#include <limits.h>
#include <stdbool.h>

/* Takes the folder to be the one that holds this library. */
bool lk_stand_ins_locate(void);

/* Finds the stand-in for a name or a path, in any form: libcudart.so.13, /opt/libcudart.so.13.0.96
 * or a wheel's private copy, libcudart-9335f6a2.so.12. */
bool lk_stand_in_for(const char *library, char path[PATH_MAX]);
