#include "process_orphans.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static bool was_earlier(const lk_orphans *orphans, pid_t pid)
{
    for (size_t i = 0; i < orphans->earlier_count; i++)
        if (orphans->earlier[i] == pid)
            return true;
    return false;
}

/* The next process that is a child, living or not, and not an earlier one; 0 after the last. */
static pid_t next_child(DIR *processes, const lk_orphans *orphans)
{
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        const pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        siginfo_t info;
        if (pid > 0 && !was_earlier(orphans, pid) &&
            waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0)
            return pid;
    }
    return 0;
}

/* That spares a look at every process of the machine. */
static bool is_childless(void)
{
    siginfo_t info;
    return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) != 0 && errno == ECHILD;
}

lk_status lk_orphans_adopt(lk_orphans *orphans, lk_error *err)
{
    *orphans = (lk_orphans){0};
    DIR *processes = opendir("/proc");
    if (!processes)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "cannot follow a program's children: /proc: %s",
                       strerror(errno));
    const size_t room = sizeof orphans->earlier / sizeof *orphans->earlier;
    pid_t pid = 0;
    while (!is_childless() && (pid = next_child(processes, orphans)) &&
           orphans->earlier_count < room)
        orphans->earlier[orphans->earlier_count++] = pid;
    closedir(processes);
    if (pid)
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "cannot follow a program's children beside more than %zu others", room);
    if (prctl(PR_GET_CHILD_SUBREAPER, &orphans->adopted_before) != 0 ||
        prctl(PR_SET_CHILD_SUBREAPER, 1L) != 0)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "cannot follow a program's children: %s",
                       strerror(errno));
    return LK_OK;
}

/* One that has just ended may have left orphans that the pass has gone by, so it is repeated. */
static size_t survey(const lk_orphans *orphans, pid_t program, bool kills)
{
    size_t living = 0;
    for (bool again = true; again;) {
        again = false;
        living = 0;
        if (is_childless())
            break;
        DIR *processes = opendir("/proc");
        if (!processes)
            return 1;
        for (pid_t pid; (pid = next_child(processes, orphans));) {
            if (pid == program)
                continue;
            const bool dying = kills && kill(pid, SIGKILL) == 0;
            if (waitpid(pid, NULL, dying ? 0 : WNOHANG) != 0)
                again = true;
            else
                living++;
        }
        closedir(processes);
    }
    return living;
}

void lk_orphans_reap(const lk_orphans *orphans, pid_t program)
{
    siginfo_t info = {0};
    if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid)
        survey(orphans, program, false);
}

size_t lk_orphans_count(const lk_orphans *orphans)
{
    return survey(orphans, 0, false);
}

void lk_orphans_end(const lk_orphans *orphans)
{
    survey(orphans, 0, true);
    (void)prctl(PR_SET_CHILD_SUBREAPER, (long)orphans->adopted_before);
}
