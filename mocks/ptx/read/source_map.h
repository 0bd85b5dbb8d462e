/* Where each instruction of a function comes from, with the calls that it was inlined through. */
#pragma once

#include "ptx/read/reader.h"

typedef struct {
    uint32_t file, line, column; /* `file` as in lk_site; line 0 is the compiler's own code */
    uint32_t caller;             /* the place of the call that it was inlined at, or 0 */
} lk_source_place;

typedef struct {
    lk_source_place *places; /* the first is nowhere, and the second the function's own line */
    size_t count;
    uint32_t *of_op; /* each instruction's place */
} lk_source_map;

/* Of a decoded function. False without memory. Release it in either case. */
bool lk_source_map_read(const lk_ptx_function *function, lk_source_map *map);
void lk_source_map_free(lk_source_map *map);

/* A source file's path, which is empty for file 0. */
static inline lk_name lk_source_path(const lk_ptx_module *module, uint32_t file)
{
    return file ? module->files[file - 1].path : (lk_name){"", 0};
}
