/* What is changed in a loaded object before any of its code runs. Where a change cannot be made,
 * the object reaches NVIDIA's runtime or fails to load, and the run cannot be judged. */
#pragma once

#include "object.h"

/* If it holds NVIDIA's static runtime, sends each public function of that to the mock's. */
void lk_redirect_static_runtime(lk_object_file *file);

/* Binds the functions that it imports from a stand-in which lacks them, so that it loads, and only
 * a call to one stops the run from being judged. `name` is "" for the program. */
void lk_redirect_unknown_imports(lk_object_file *file, const char *name);
