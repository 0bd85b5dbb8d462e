/* The file that `lockstep mock --cost` writes. */
#pragma once

#include <internal/costs.h>
#include <internal/table.h>
#include <lockstep/json_input.h>

/* As the file and the messages have them. */
extern const char *const lk_cost_names[LK_COSTS];

typedef struct {
    const char *file;  /* "" if it is not known; `line` is then of the PTX, or 0 */
    const char *text;  /* of the line, or "" */
    const char *stack; /* of host code, as "in step at heat.cu:30, in main at heat.cu:52"; or "" */
    uint32_t line;
    uint64_t counts[LK_COSTS];
} lk_cost_line;

/* A kernel, or the program's calls. */
typedef struct {
    const char *name;
    lk_cost_line total; /* with the kernel's own place */
    double threads;
    double registers, spill_bytes, occupancy; /* NaN if not known */
    lk_cost_line *lines;
    size_t line_count;
} lk_cost_owner;

typedef struct lk_cost_file {
    bool complete; /* the program did all of its work */
    lk_cost_owner program, *kernels;
    size_t kernel_count;
    lk_table words; /* of the above; a kernel's name has its number, from 1 */
    bool lacks_memory;
    unsigned sharers; /* beside its first owner; each frees it */
} lk_cost_file;

#define LK_COST_PROGRAM "program"

/* NULL without memory, which lk_cost_file_free accepts. */
lk_cost_file *lk_cost_file_create(void);
void lk_cost_file_free(lk_cost_file *file);

/* A copy that lasts as long as the file. */
const char *lk_cost_file_word(lk_cost_file *file, const char *text);

/* NULL if there is none of that name, or no memory to add it. Adding one moves the others. */
lk_cost_owner *lk_cost_file_find(const lk_cost_file *file, const char *name);
lk_cost_owner *lk_cost_file_kernel(lk_cost_file *file, const char *name);

/* Faults are recorded in root's file. */
void lk_cost_file_parse(lk_json root, lk_cost_file *file);

lk_status lk_cost_file_write(const lk_cost_file *file, const char *path, lk_error *err);
