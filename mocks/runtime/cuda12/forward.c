/* Each name is a jump to its namesake in CUDA 13, unless older.c defines it. Where CUDA 12 has a
 * second form of a call, with a suffix, that form is the one that CUDA 13 kept. */
#include "forward.h"

#include <dlfcn.h>
#include <stddef.h>

void *lk_current_function(const char *name)
{
    static void *library;
    if (!library)
        library = dlopen("libcudart.so.13", RTLD_LAZY | RTLD_NOLOAD);
    return dlsym(library, name);
}

#if defined __x86_64__
#define JUMP(slot) "jmp *" slot "(%rip)"
#elif defined __aarch64__
#define JUMP(slot) "adrp x16, " slot "\n ldr x16, [x16, :lo12:" slot "]\n br x16"
#endif

#define CALL(name) FORWARD(name, name)
#define PER_THREAD_CALL(name, suffix) FORWARD(name##suffix, name##suffix)

#define FORWARD(name, current)                                                                     \
    __attribute__((used)) void *slot_##name;                                                       \
    __asm__(".pushsection .text\n .balign 4\n .weak " #name "\n .type " #name                      \
            ", %function\n" #name ":\n" JUMP("slot_" #name) "\n .popsection");
#include "forwarded.h"
#undef FORWARD

__attribute__((constructor)) static void find_namesakes(void)
{
    static const struct {
        void **slot;
        const char *current;
    } all[] = {
#define FORWARD(name, current) {&slot_##name, #current},
#include "forwarded.h"
    };
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        *all[i].slot = lk_current_function(all[i].current);
}
