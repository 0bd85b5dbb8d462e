/* Who made the CUDA call in hand. */
#pragma once

/* The function of one of NVIDIA's libraries that the program called, as "cublasDgemm", or "library"
 * if it has no name; NULL if the call is the program's own. */
const char *lk_find_calling_library(void);

/* The same if a trace is kept, and else NULL: the search takes longer than a launch. */
const char *lk_calling_library(void);
