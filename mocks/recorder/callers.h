/* Who made the CUDA call in hand. */
#pragma once

/* The function of one of NVIDIA's libraries that the program called, as "cublasDgemm", or "library"
 * if it has no name; NULL if the call is the program's own. Valid until the next call. */
const char *lk_calling_library(void);
