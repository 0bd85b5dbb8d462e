/* One missing symbol would stop a program from loading, so every name in the library's headers has
 * a weak definition here, which the linker drops where the stand-in has a real one. */
#include "libraries/common/entry.h"

#define MISSING(name)                                                                              \
    __attribute__((weak)) LK_EXPORT int name(void)                                                 \
    {                                                                                              \
        return lk_entry_missing(&lk_this_library, #name);                                          \
    }

#include "function_names.h"
