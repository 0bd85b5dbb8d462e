#include "process_memory.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static size_t resident_bytes(pid_t pid)
{
    char text[128];
    (void)snprintf(text, sizeof text, "/proc/%d/statm", pid);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    char *second = fgets(text, sizeof text, file);
    (void)fclose(file);
    if (!second)
        return 0;
    (void)strtoull(text, &second, 10);
    return strtoull(second, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
}

size_t lk_largest_process(pid_t pid)
{
    size_t largest = resident_bytes(pid), capacity = 0;
    char path[320], *word = NULL;
    (void)snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *threads = opendir(path);
    for (const struct dirent *thread; threads && (thread = readdir(threads));) {
        (void)snprintf(path, sizeof path, "/proc/%d/task/%s/children", pid, thread->d_name);
        FILE *children = thread->d_name[0] == '.' ? NULL : fopen(path, "re");
        while (children && getdelim(&word, &capacity, ' ', children) > 0) {
            const size_t bytes = lk_largest_process((pid_t)strtol(word, NULL, 10));
            largest = bytes > largest ? bytes : largest;
        }
        if (children)
            (void)fclose(children);
    }
    free(word);
    if (threads)
        closedir(threads);
    return largest;
}
