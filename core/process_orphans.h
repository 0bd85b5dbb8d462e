/* What a program leaves running. While it is followed, its orphans become the caller's children. */
#pragma once

#include <lockstep/status.h>

#include <stddef.h>
#include <sys/types.h>

typedef struct {
    pid_t earlier[64]; /* children that are not the program's, such as a shell's >(tee log) */
    size_t earlier_count;
    int adopted_before;
} lk_orphans;

/* Called before the program starts. After a success, end with lk_orphans_end. */
lk_status lk_orphans_adopt(lk_orphans *orphans, lk_error *err);

/* Lets those that have ended disappear, as they would without a parent. Cheap if there are none. */
void lk_orphans_reap(const lk_orphans *orphans, pid_t program);

/* Once the program has been reaped, 0 means that all it started has ended too. */
size_t lk_orphans_count(const lk_orphans *orphans);

/* Kills them and all that they started, and adopts no more. */
void lk_orphans_end(const lk_orphans *orphans);
