/* What a file's symbols and debugging information say of one address in it. */
#pragma once

#include <elfutils/libdwfl.h>
#include <stddef.h>

/* The texts last as long as the module. Each may be NULL. */
typedef struct {
    const char *symbol;
    const char *folder, *source; /* the first only if the second is relative */
    unsigned line;
} lk_frame;

/* Fills in the functions that are active at `address`, from the innermost inlined one to the one
 * that holds them all, and returns how many: at least one, and at most `room`. */
size_t lk_frames_at(Dwfl_Module *module, Dwarf_Addr address, lk_frame *frames, size_t room);
