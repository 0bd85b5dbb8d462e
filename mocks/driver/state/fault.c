#include "driver/state/fault.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

enum { PATIENCE = 1000 };

typedef void handler(int signal, siginfo_t *info, void *context);

static lk_fault_verdict (*judge_fault)(const lk_fault *);
static void (*after_step)(uint64_t);
static struct sigaction displaced[NSIG];

static _Thread_local struct {
    uint64_t address;
    unsigned repeats;
    bool stepping;
} latest;

static void install(int signal, handler *ours)
{
    const struct sigaction action = {.sa_sigaction = ours, .sa_flags = SA_SIGINFO | SA_NODEFER};
    struct sigaction old;
    if (sigaction(signal, &action, &old) == 0 && old.sa_sigaction != ours)
        displaced[signal] = old;
}

/* Steps aside and lets the signal come again. The default is next in line, in case the displaced
 * handler hands it back. */
static void pass_on(int signal, const siginfo_t *info)
{
    sigaction(signal, &displaced[signal], NULL);
    displaced[signal] = (struct sigaction){.sa_handler = SIG_DFL};
    if (signal != SIGSEGV || info->si_code <= 0)
        (void)raise(signal);
}

#ifdef __x86_64__
enum { TRAP_FLAG = 0x100, FAULT_WAS_A_WRITE = 2 };

static void on_trap(int signal, siginfo_t *info, void *context)
{
    if (!latest.stepping) {
        pass_on(signal, info);
        return;
    }
    const int saved = errno;
    latest.stepping = false;
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~(greg_t)TRAP_FLAG;
    after_step(latest.address);
    errno = saved;
}

static void step(ucontext_t *context)
{
    if (sigismember(&context->uc_sigmask, SIGTRAP))
        return;
    install(SIGTRAP, on_trap);
    latest.stepping = true;
    context->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
}

/* Whether the instruction has the LOCK prefix, or is an exchange, which implies it. */
static bool is_atomic(const unsigned char *code)
{
    enum { LOCK = 0xf0, OPERAND_SIZE = 0x66, REX = 0x40, EXCHANGE = 0x86 };
    while (*code == OPERAND_SIZE || (*code & 0xf0) == REX)
        code++;
    return *code == LOCK || (*code & 0xfe) == EXCHANGE;
}

static void read_registers(const ucontext_t *context, lk_fault *fault)
{
    fault->writes = context->uc_mcontext.gregs[REG_ERR] & FAULT_WAS_A_WRITE;
    fault->code = (const void *)context->uc_mcontext.gregs[REG_RIP];
    fault->atomic = fault->writes && is_atomic(fault->code);
}
#else
static void step(ucontext_t *context)
{
    (void)context;
}

static void read_registers(const ucontext_t *context, lk_fault *fault)
{
    (void)context;
    fault->writes = true;
}
#endif

static void on_fault(int signal, siginfo_t *info, void *context)
{
    if (info->si_code != SEGV_ACCERR) {
        pass_on(signal, info);
        return;
    }
    const int saved = errno;
    lk_fault fault = {.address = (uintptr_t)info->si_addr};
    latest.repeats = fault.address == latest.address ? latest.repeats + 1 : 0;
    latest.address = fault.address;
    fault.repeated = latest.repeats > PATIENCE;
    read_registers(context, &fault);
    Dl_info code;
    if (dladdr(fault.code, &code) && code.dli_fname)
        (void)snprintf(fault.place, sizeof fault.place, " at %s+0x%tx", basename(code.dli_fname),
                       (const char *)fault.code - (const char *)code.dli_fbase);
    const lk_fault_verdict verdict = judge_fault(&fault);
    if (verdict == LK_FAULT_NEEDS_A_STEP)
        step(context);
    if (verdict == LK_FAULT_IS_FATAL)
        pass_on(signal, info);
    errno = saved;
}

void lk_faults_judge_with(lk_fault_verdict (*judge)(const lk_fault *fault),
                          void (*stepped)(uint64_t address))
{
    judge_fault = judge;
    after_step = stepped;
}

void lk_faults_catch(void)
{
    if (!latest.stepping)
        latest.repeats = 0;
    install(SIGSEGV, on_fault);
}
