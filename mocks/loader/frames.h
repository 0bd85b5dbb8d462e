/* What a file's symbols and debugging information say of one address in it. That takes libdw, which
 * is slow to load and of no use to a clean run, so it is done by a module of its own. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define LK_FRAMES_MODULE "liblockstep_frames.so"
#define LK_FRAMES_SYMBOL "lockstep_frame_reader"

typedef struct lk_frame_file lk_frame_file;

/* The texts last as long as the file is open. Each may be NULL. */
typedef struct {
    const char *symbol;
    const char *folder, *source; /* the first only if the second is relative */
    unsigned line;
} lk_frame;

typedef struct lk_frame_reader {
    lk_frame_file *(*open)(const char *path); /* NULL if it cannot be read */
    void (*close)(lk_frame_file *file);
    /* Fills in the functions that are active at `offset`, from the innermost inlined one to the one
     * that holds them all, and returns how many: at least one, and at most `room`. */
    size_t (*frames_at)(const lk_frame_file *file, uint64_t offset, lk_frame *frames, size_t room);
} lk_frame_reader;
