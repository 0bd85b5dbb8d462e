#include "driver/state/threads.h"

#include "control/containers.h"

#include <dirent.h>
#include <fcntl.h>
#include <lockstep/clock.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/single_threaded.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct {
    void *(*run)(void *);
    void *argument;
} start;

static atomic_uint own_threads;
static _Atomic double last_end;

static void *run_counted(void *given)
{
    const start thread = *(start *)given;
    free(given);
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

bool lk_thread_sleeps(int id)
{
    char text[128];
    (void)snprintf(text, sizeof text, "/proc/self/task/%d/stat", id);
    const int file = open(text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return true;
    const long length = syscall(SYS_read, file, text, sizeof text - 1); /* not interposed */
    close(file);
    text[length > 0 ? length : 0] = '\0';
    const char *name_end = strrchr(text, ')');
    return !name_end || (strncmp(name_end, ") R", 3) != 0 && strncmp(name_end, ") D", 3) != 0);
}

bool lk_another_thread_runs(void)
{
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return false;
    bool runs = false;
    for (const struct dirent *each; !runs && (each = readdir(tasks)) != NULL;) {
        const int id = (int)strtol(each->d_name, NULL, 10);
        runs = id > 0 && id != gettid() && !lk_thread_sleeps(id);
    }
    closedir(tasks);
    return runs;
}

/* One of the mock's may be on its way to sleep, or have ended and still be listed. */
bool lk_thread_is_alone(void)
{
    enum { LOOKS = 500, PAUSE_MICROSECONDS = 100 };
    const double lingers_seconds = 0.05;
    for (int look = 0; look < LOOKS; look++) {
        if (lk_program_has_other_threads()) {
            if (lk_clock_seconds() - last_end > lingers_seconds)
                return false;
        } else if (own_threads == 0 || !lk_another_thread_runs()) {
            return true;
        }
        usleep(PAUSE_MICROSECONDS);
    }
    return false;
}
