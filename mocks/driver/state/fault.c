#include "driver/state/fault.h"

#include "driver/state/instruction.h"
#include "driver/state/report.h"
#include "driver/state/threads.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

enum { PATIENCE = 1000, MOST_PAGES = 4, HANDLER_STACK_BYTES = 256 << 10 };

/* Borrowed pages are given back after so many touches of the other data in them; after fewer once
 * the process has made many; and when those have taken many seconds, they are borrowed only now and
 * then. */
enum {
    TOUCHES = 4096,
    FEWER_TOUCHES = 256,
    MANY_TOUCHES = 50000,
    TOO_MANY_TOUCHES = 1000000,
    PERIOD = 32
};

typedef void handler(int signal, siginfo_t *info, void *context);

static lk_fault_verdict (*judge_fault)(const lk_fault *);
static void (*after_step)(uint64_t);
static struct sigaction displaced[NSIG];

static bool has_stacks;  /* for the handlers, in the threads that have borrowed */
static bool has_company; /* while pages are borrowed: other threads, all parked */
static unsigned touches_left;
static uint64_t touches_spent;

static _Thread_local struct {
    uint64_t address;
    unsigned repeats;
    bool stepping, handling, borrows;
    void *stack;
    uint64_t opened[MOST_PAGES]; /* for the instruction that is being stepped */
    size_t opened_count;
} latest;

static bool is_ours(int signal)
{
    return signal == SIGSEGV || signal == SIGTRAP || signal == SIGSYS;
}

static bool is_fatal(int signal)
{
    return signal == SIGBUS || signal == SIGFPE || signal == SIGILL || signal == SIGABRT;
}

static void install(int signal, handler *ours)
{
    struct sigaction action = {.sa_sigaction = ours,
                               .sa_flags = SA_SIGINFO | SA_NODEFER | (has_stacks ? SA_ONSTACK : 0)};
    for (int other = 1; has_stacks && other < NSIG; other++)
        if (!is_ours(other) && !is_fatal(other))
            sigaddset(&action.sa_mask, other);
    struct sigaction old;
    if (sigaction(signal, &action, &old) == 0 && old.sa_sigaction != ours)
        displaced[signal] = old;
}

static void leave_handler(void)
{
    if (!latest.borrows || touches_left == 0)
        lk_borrowed_give_back();
    else if (!latest.stepping)
        lk_borrowed_close();
}

/* Steps aside and lets the signal come again. The default is next in line, in case the displaced
 * handler hands it back. */
static void pass_on(int signal, const siginfo_t *info)
{
    lk_borrowed_give_back();
    if (signal == SIGSEGV && displaced[signal].sa_handler == SIG_DFL)
        lk_report_crash();
    sigaction(signal, &displaced[signal], NULL);
    displaced[signal] = (struct sigaction){.sa_handler = SIG_DFL};
    if (signal != SIGSEGV || info->si_code <= 0)
        (void)raise(signal);
}

#ifdef __x86_64__
enum { TRAP_FLAG = 0x100, FAULT_WAS_A_WRITE = 2 };

static void on_trap(int signal, siginfo_t *info, void *context)
{
    lk_borrowed_open();
    if (!latest.stepping) {
        pass_on(signal, info);
        return;
    }
    const int saved = errno;
    latest.stepping = false;
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~(greg_t)TRAP_FLAG;
    latest.handling = true;
    while (latest.opened_count > 0)
        after_step(latest.opened[--latest.opened_count]);
    latest.handling = false;
    errno = saved;
    leave_handler();
}

static void step(ucontext_t *context)
{
    install(SIGTRAP, on_trap);
    latest.stepping = true;
    context->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
}

/* These change neither the threads, nor signals, nor what is mapped. */
static bool is_plain_system_call(int number)
{
    static const int plain[] = {
        SYS_getpid,          SYS_gettid,      SYS_read,      SYS_write,        SYS_writev,
        SYS_pread64,         SYS_pwrite64,    SYS_lseek,     SYS_openat,       SYS_close,
        SYS_fstat,           SYS_newfstatat,  SYS_ioctl,     SYS_futex,        SYS_nanosleep,
        SYS_clock_nanosleep, SYS_sched_yield, SYS_getrandom, SYS_clock_gettime};
    for (size_t i = 0; i < sizeof plain / sizeof *plain; i++)
        if (plain[i] == number)
            return number != SYS_futex || !has_company;
    return false;
}

/* The call is made again with the borrowed pages open. */
static void on_system_call(int signal, siginfo_t *info, void *context)
{
    enum { USER_DISPATCH = 2, INSTRUCTION_BYTES = 2 };
    lk_borrowed_open();
    if (info->si_code != USER_DISPATCH) {
        pass_on(signal, info);
        return;
    }
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] -= INSTRUCTION_BYTES;
    if (is_plain_system_call(info->si_syscall))
        step(context);
    else
        lk_borrowed_give_back();
}

static bool blocks_ours(const sigset_t *blocked)
{
    return sigismember(blocked, SIGSEGV) || sigismember(blocked, SIGTRAP) ||
           sigismember(blocked, SIGSYS);
}

/* A handler of the program's might block our signals, need a closed page for its frame, or wake a
 * parked thread. */
static bool signals_do_no_harm(const lk_page_run *runs, size_t count)
{
    enum { STACK_REACH = 16 << 20 };
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    bool allows_handlers = !has_company;
    for (size_t i = 0; i < count; i++)
        allows_handlers &=
            runs[i].begin - (uintptr_t)__builtin_frame_address(0) + STACK_REACH > 2 * STACK_REACH;
    for (int signal = 1; signal <= SIGSYS; signal++) {
        struct sigaction action;
        if (!is_ours(signal) && !is_fatal(signal) && sigaction(signal, NULL, &action) == 0 &&
            action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN &&
            (!allows_handlers || blocks_ours(&action.sa_mask)))
            return false;
    }
    return !blocks_ours(&blocked);
}

/* It takes the place of a smaller one, such as a sanitizer's, whose handlers then run on it. */
static bool has_handler_stack(void)
{
    stack_t now;
    if (sigaltstack(NULL, &now) != 0)
        return false;
    if (!(now.ss_flags & SS_DISABLE) &&
        (now.ss_sp == latest.stack || now.ss_size > HANDLER_STACK_BYTES))
        return now.ss_sp == latest.stack;
    void *stack = latest.stack ? latest.stack
                               : mmap(NULL, HANDLER_STACK_BYTES, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (stack == MAP_FAILED ||
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = HANDLER_STACK_BYTES}, NULL) != 0)
        return false;
    latest.stack = stack;
    has_stacks = true;
    return true;
}

void lk_faults_borrow(const lk_page_run *runs, size_t count)
{
    static _Atomic unsigned chances;
    bool company = false;
    if (latest.stepping || (touches_spent > TOO_MANY_TOUCHES && chances++ % PERIOD) ||
        !lk_thread_runs_alone(&company))
        return;
    has_company = company;
    if (!signals_do_no_harm(runs, count) || !has_handler_stack())
        return;
    lk_faults_catch();
    install(SIGSYS, on_system_call);
    struct sigaction ours;
    sigaction(SIGSYS, NULL, &ours);
    latest.borrows = true;
    touches_left = touches_spent > MANY_TOUCHES ? FEWER_TOUCHES : TOUCHES;
    lk_borrowed_take(runs, count, (const void *)(uintptr_t)ours.sa_restorer);
    (void)syscall(SYS_getpid); /* its handler closes them, from a stack of its own */
}

static void read_registers(const ucontext_t *context, lk_fault *fault)
{
    fault->writes = context->uc_mcontext.gregs[REG_ERR] & FAULT_WAS_A_WRITE;
    fault->code = (const void *)context->uc_mcontext.gregs[REG_RIP];
    fault->atomic = fault->writes && lk_instruction_is_atomic(fault->code);
    fault->can_step = !sigismember(&context->uc_sigmask, SIGTRAP);

    enum { REPEAT = 0xf3, MOVE_BYTE = 0xa4, STORE_BYTE = 0xaa, BACKWARDS = 0x400 };
    const greg_t *registers = context->uc_mcontext.gregs;
    const unsigned char *code = fault->code;
    if (code[0] != REPEAT || (code[1] != MOVE_BYTE && code[1] != STORE_BYTE) ||
        registers[REG_EFL] & BACKWARDS)
        return;
    fault->string.to = (unsigned char *)registers[REG_RDI];
    fault->string.from = code[1] == MOVE_BYTE ? (const unsigned char *)registers[REG_RSI] : NULL;
    fault->string.count = (size_t)registers[REG_RCX];
    fault->string.value = (unsigned char)registers[REG_RAX];
}

static void finish_string(ucontext_t *context, const lk_fault *fault)
{
    greg_t *registers = context->uc_mcontext.gregs;
    registers[REG_RDI] += registers[REG_RCX];
    registers[REG_RSI] += fault->string.from ? registers[REG_RCX] : 0;
    registers[REG_RCX] = 0;
}
#else
void lk_faults_borrow(const lk_page_run *runs, size_t count)
{
    (void)runs;
    (void)count;
}

static void finish_string(ucontext_t *context, const lk_fault *fault)
{
    (void)context;
    (void)fault;
}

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
    lk_borrowed_open();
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
    if (lk_borrowed_holds(fault.address) && touches_left > 0) {
        touches_left--;
        touches_spent++;
    }
    const bool nested = latest.handling;
    latest.handling = true;
    const lk_fault_verdict verdict = judge_fault(&fault);
    latest.handling = nested;
    if (verdict == LK_FAULT_NEEDS_A_STEP && fault.can_step) {
        if (latest.opened_count < MOST_PAGES)
            latest.opened[latest.opened_count++] = fault.address;
        step(context);
    }
    if (verdict == LK_FAULT_IS_DONE)
        finish_string(context, &fault);
    if (verdict == LK_FAULT_IS_FATAL)
        pass_on(signal, info);
    errno = saved;
    if (!nested)
        leave_handler();
}

bool lk_faults_are_being_handled(void)
{
    return latest.handling;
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
