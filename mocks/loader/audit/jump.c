#include "jump.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifdef __x86_64__

typedef struct {
    void *target; /* first, since the jump goes through it */
    const char *library, *function, *importer;
    char names[];
} jump;

static int not_supported(void)
{
    return 801; /* for the driver and the runtime alike */
}

/* An auditor has a namespace of its own, and the stand-ins belong in the program's. */
static void *look_up(const char *library, int flags, const char *function)
{
    void *handle = dlmopen(LM_ID_BASE, *library ? library : NULL, RTLD_LAZY | flags);
    return handle ? dlsym(handle, function) : NULL;
}

static void report_missing(const jump *missing)
{
    char message[512];
    (void)snprintf(message, sizeof message,
                   "%.200s is unknown to the mock's %.100s; leave that part out of the test, or "
                   "run it on a GPU",
                   missing->function, basename(missing->library));
    void (*unsupported)(const char *) = look_up("libcuda.so.1", 0, "lockstep_mock_unsupported");
    if (unsupported)
        unsupported(message);
}

__attribute__((used)) static void *bind_jump(jump *taken)
{
    void *found = NULL;
    if (taken->importer)
        found = look_up("", 0, taken->function)
                    ?: look_up(taken->importer, RTLD_NOLOAD, taken->function);
    if (!found)
        found = look_up(taken->library, 0, taken->function);
    if (!found) {
        report_missing(taken);
        found = (void *)not_supported;
    }
    __atomic_store_n(&taken->target, found, __ATOMIC_RELEASE);
    return found;
}

/* Keeps the arguments, which may be in any of the registers that calls use, across bind_jump. */
__attribute__((visibility("hidden"))) void lk_jump_first_call(void);
__asm__(".pushsection .text\n"
        "lk_jump_first_call:\n"
        ".cfi_startproc\n"
        ".irp name, rdi, rsi, rdx, rcx, r8, r9, rax\n"
        "    push %\\name; .cfi_adjust_cfa_offset 8\n"
        ".endr\n"
        "    sub $128, %rsp; .cfi_adjust_cfa_offset 128\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
        "    movups %xmm\\n, 16 * \\n(%rsp)\n"
        ".endr\n"
        "    mov %r11, %rdi\n"
        "    call bind_jump\n"
        "    mov %rax, %r11\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
        "    movups 16 * \\n(%rsp), %xmm\\n\n"
        ".endr\n"
        "    add $128, %rsp; .cfi_adjust_cfa_offset -128\n"
        ".irp name, rax, r9, r8, rcx, rdx, rsi, rdi\n"
        "    pop %\\name; .cfi_adjust_cfa_offset -8\n"
        ".endr\n"
        "    jmp *%r11\n"
        ".cfi_endproc\n"
        ".popsection");

bool lk_jump_write(unsigned char code[LK_JUMP_BYTES], const char *library, const char *function,
                   const char *importer)
{
    const char *scope = importer ? importer : "";
    jump *made = malloc(sizeof *made + strlen(library) + strlen(function) + strlen(scope) + 3);
    if (!made)
        return false;
    char *second = stpcpy(made->names, library) + 1, *third = stpcpy(second, function) + 1;
    memcpy(third, scope, strlen(scope) + 1);
    *made = (jump){(void *)lk_jump_first_call, made->names, second, importer ? third : NULL};
    /* movabs $made, %r11; jmp *(%r11) */
    static const unsigned char pattern[LK_JUMP_BYTES] = {0x49, 0xbb, [10] = 0x41, 0xff, 0x23};
    memcpy(code, pattern, sizeof pattern);
    memcpy(code + 2, (const void *)&made, sizeof(void *));
    return true; /* NOLINT(clang-analyzer-unix.Malloc): the code holds it */
}

#else

bool lk_jump_write(unsigned char code[LK_JUMP_BYTES], const char *library, const char *function,
                   const char *importer)
{
    (void)code, (void)library, (void)function, (void)importer;
    return false;
}

#endif

void *lk_jump_create(const char *library, const char *function, const char *importer)
{
    void *code =
        mmap(NULL, LK_JUMP_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (code == MAP_FAILED)
        return NULL;
    if (lk_jump_write(code, library, function, importer) &&
        mprotect(code, LK_JUMP_BYTES, PROT_READ | PROT_EXEC) == 0)
        return code;
    munmap(code, LK_JUMP_BYTES);
    return NULL;
}
