/* Pages that hold bytes to guard, but other data of the program too: the ends of registered memory,
 * and the pageable memory of a graph.
 *
 * A system call may be given any of that data. So they are closed only while the program runs one
 * thread, whose system calls the kernel turns into signals, and never while the mock runs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t begin, end;
    int access;
} lk_page_run;

enum { LK_MAX_BORROWED = 32 };

/* Has the pages closed at this thread's next system call, whose handler returns through
 * `restorer`. */
void lk_borrowed_take(const lk_page_run *runs, size_t count, const void *restorer);

/* Opens them for good. */
void lk_borrowed_give_back(void);

/* Opens them for a while, and closes them again if they are still taken. */
void lk_borrowed_open(void);
void lk_borrowed_close(void);

bool lk_borrowed_holds(uint64_t address);

/* Whether a page is mapped so that it may be opened again after closing. */
bool lk_page_is_writable(uint64_t page);
