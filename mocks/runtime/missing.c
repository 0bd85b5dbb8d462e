/* One missing symbol would stop a program from loading, so every name in the toolkit's headers has
 * a weak definition here, which the linker drops where the mock has a real one. */

/* call.h would bring in the true prototypes. */
int lk_runtime_missing(const char *call);

#define MISSING_AS(symbol, name)                                                                   \
    __attribute__((weak, visibility("default"))) int symbol(void)                                  \
    {                                                                                              \
        return lk_runtime_missing(name);                                                           \
    }
#define CALL(name) MISSING_AS(name, #name)
#define PER_THREAD_CALL(name, suffix) MISSING_AS(name##suffix, #name)

#include "call_names.h"

CALL(__cudaGetProcAddress)
CALL(__cudaRegisterHostVar)
CALL(__cudaRegisterUnifiedTable)
