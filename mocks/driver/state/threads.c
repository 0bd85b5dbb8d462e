#include "driver/state/threads.h"

#include "control/containers.h"
#include "ptx/launch.h"

#include <dirent.h>
#include <fcntl.h>
#include <lockstep/clock.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/single_threaded.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct {
    void *(*run)(void *);
    void *argument;
} start;

#define OWN_NAME "lockstep mock"

static atomic_uint own_threads;
static _Atomic double last_end;

static void *run_counted(void *given)
{
    const start thread = *(start *)given;
    free(given);
    prctl(PR_SET_NAME, OWN_NAME);
    void *result = thread.run(thread.argument);
    own_threads--;
    last_end = lk_clock_seconds();
    return result;
}

/* The linker sends every thread that this library starts, the executor's too, through here. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__typeof__(pthread_create) __real_pthread_create, __wrap_pthread_create;

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument)
{
    start *given = lk_duplicate(&(start){run, argument}, sizeof *given);
    const int error = __real_pthread_create(thread, attributes, run_counted, given);
    if (error)
        free(given);
    else
        own_threads++;
    return error;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

void lk_threads_forget(void)
{
    own_threads = 0;
}

bool lk_program_has_other_threads(void)
{
    enum { LINKS_WITH_ONE_THREAD = 3 };
    struct stat tasks;
    return !__libc_single_threaded && (stat("/proc/self/task", &tasks) != 0 ||
                                       tasks.st_nlink != LINKS_WITH_ONE_THREAD + own_threads);
}

typedef struct {
    char text[160];
} task_file;

/* Empty if the thread has ended. */
static task_file read_task_file(int id, const char *name)
{
    task_file read;
    (void)snprintf(read.text, sizeof read.text, "/proc/self/task/%d/%s", id, name);
    const int file = open(read.text, O_RDONLY | O_CLOEXEC);
    const long length = file < 0 ? 0 : syscall(SYS_read, file, read.text, sizeof read.text - 1);
    if (file >= 0)
        close(file);
    read.text[length > 0 ? length : 0] = '\0';
    return read;
}

bool lk_thread_sleeps(int id)
{
    const task_file status = read_task_file(id, "stat");
    const char *name_end = strrchr(status.text, ')');
    return !name_end || (strncmp(name_end, ") R", 3) != 0 && strncmp(name_end, ") D", 3) != 0);
}

/* From the most harmless on. A parked thread waits at a futex, with no time limit. */
typedef enum { OURS_SLEEPS, PARKED, RUNS, MAY_WAKE } activity;

static activity activity_of(int id)
{
    enum { TIMEOUT_ARGUMENT = 4 };
    if (!lk_thread_sleeps(id))
        return RUNS;
    if (strcmp(read_task_file(id, "comm").text, OWN_NAME "\n") == 0)
        return OURS_SLEEPS;
    task_file call = read_task_file(id, "syscall");
    char *rest = NULL;
    const long number = strtol(call.text, &rest, 10);
    if (rest == call.text)
        return RUNS;
    unsigned long argument = 0;
    for (int i = 0; i < TIMEOUT_ARGUMENT; i++)
        argument = strtoul(rest, &rest, 16);
    return number == SYS_futex && argument == 0 ? PARKED : MAY_WAKE;
}

static activity running_of(int id)
{
    return lk_thread_sleeps(id) ? PARKED : RUNS;
}

/* Stops at the first that runs or may. */
static activity most_of_others(activity (*of)(int id))
{
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return MAY_WAKE;
    activity most = OURS_SLEEPS;
    for (const struct dirent *each; most < RUNS && (each = readdir(tasks)) != NULL;) {
        const int id = (int)strtol(each->d_name, NULL, 10);
        const activity own = id > 0 && id != gettid() ? of(id) : OURS_SLEEPS;
        most = own > most ? own : most;
    }
    closedir(tasks);
    return most;
}

bool lk_another_thread_runs(void)
{
    return most_of_others(running_of) == RUNS;
}

/* A thread may be on its way to sleep, or have ended and still be listed. The program's own are
 * looked at ever less often. One that is seen parked twice was not woken by another meanwhile. */
bool lk_thread_runs_alone(bool *company)
{
    enum { LOOKS = 500, PAUSE_MICROSECONDS = 100, FIRST_TRIES = 32, PATIENT_TRIES = 4 };
    const double lingers_seconds = 0.05;
    static _Atomic uint64_t tries;
    int looks = LOOKS;
    lk_ptx_end_threads();
    *company = lk_program_has_other_threads();
    if (!*company && own_threads == 0)
        return true;
    if (*company) {
        const uint64_t now = ++tries;
        const bool may_linger = lk_clock_seconds() - last_end < lingers_seconds;
        if (now > FIRST_TRIES && now & (now - 1))
            return false;
        looks = now <= PATIENT_TRIES || may_linger ? LOOKS : 1;
    }
    for (; looks > 0; looks--) {
        const activity most = most_of_others(*company ? activity_of : running_of);
        if (most == MAY_WAKE || (most < RUNS && (!*company || most_of_others(activity_of) < RUNS)))
            return most != MAY_WAKE;
        usleep(PAUSE_MICROSECONDS);
    }
    return false;
}
