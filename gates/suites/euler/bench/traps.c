/* Floating-point traps. The handler notes the first one, masks the rest in that thread and resumes,
 * so that a debugger stops at the instruction and a plain run still ends with a verdict. */
#include "euler_bench_private.h"

#include <dlfcn.h>
#include <fenv.h>
#include <signal.h>
#include <ucontext.h>

enum { TRAPPED = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW };

static bool armed;

#if defined(__x86_64__)

static struct sigaction previous;
static volatile sig_atomic_t first_code;
static void *volatile first_address;

static void on_trap(int number, siginfo_t *info, void *context)
{
    enum { SSE_MASKS = 0x1f80, X87_MASKS = 0x3f, X87_PENDING = 0x80ff };
    if (info->si_code == FPE_INTDIV || info->si_code == FPE_INTOVF) {
        sigaction(number, &previous, NULL); /* cannot be masked, and faults again */
        return;
    }
    if (__sync_bool_compare_and_swap(&first_code, 0, info->si_code))
        first_address = info->si_addr;
    fpregset_t registers = ((ucontext_t *)context)->uc_mcontext.fpregs;
    registers->mxcsr |= SSE_MASKS;
    registers->cwd |= X87_MASKS;
    registers->swd &= (uint16_t)~X87_PENDING;
}

lk_status lk_euler_traps_on(lk_error *err)
{
    const struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO};
    if (sigaction(SIGFPE, &action, &previous) != 0)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "cannot catch floating-point traps");
    armed = true;
    first_code = 0;
#pragma omp parallel
    {
        feclearexcept(FE_ALL_EXCEPT);
        feenableexcept(TRAPPED);
    }
    return LK_OK;
}

lk_status lk_euler_traps_off(lk_error *err)
{
    if (!armed)
        return LK_OK;
    /* First here, so that a thread that the team has yet to start does not inherit the traps. */
    fedisableexcept(TRAPPED);
#pragma omp parallel
    fedisableexcept(TRAPPED);
    sigaction(SIGFPE, &previous, NULL);
    armed = false;
    if (!first_code)
        return LK_OK;

    const char *kind = first_code == FPE_FLTDIV   ? "division by zero"
                       : first_code == FPE_FLTOVF ? "overflow"
                                                  : "invalid operation";
    Dl_info where;
    if (!dladdr(first_address, &where))
        where = (Dl_info){.dli_fname = "memory"};
    return lk_fail(err, LK_ERR_CHECK, "floating-point trap: %s at offset 0x%zx of %s", kind,
                   (size_t)((uintptr_t)first_address - (uintptr_t)where.dli_fbase),
                   where.dli_fname);
}

#else

/* Most other processors cannot trap. Their sticky flags tell the kind, but not the place. */
lk_status lk_euler_traps_on(lk_error *err)
{
    (void)err;
    armed = true;
#pragma omp parallel
    feclearexcept(FE_ALL_EXCEPT);
    return LK_OK;
}

lk_status lk_euler_traps_off(lk_error *err)
{
    if (!armed)
        return LK_OK;
    armed = false;
    int raised = 0;
#pragma omp parallel reduction(| : raised)
    raised = fetestexcept(TRAPPED);
    if (!raised)
        return LK_OK;
    return lk_fail(err, LK_ERR_CHECK, "floating-point trap: %s",
                   raised & FE_DIVBYZERO  ? "division by zero"
                   : raised & FE_OVERFLOW ? "overflow"
                                          : "invalid operation");
}

#endif
