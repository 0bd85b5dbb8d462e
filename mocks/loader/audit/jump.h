/* Machine code that goes on to a function of a stand-in. The library is loaded and the function
 * looked up at the first call, since neither is possible while the dynamic linker is at work. If
 * there is no such function, the run cannot be judged and the call returns "not supported". */
#pragma once

#include <stdbool.h>

enum { LK_JUMP_BYTES = 13 };

/* `importer` is NULL, or the object ("" for the program) among whose libraries the name is looked
 * for first. False if memory has run out, or the processor is not x86-64. */
bool lk_jump_write(unsigned char code[LK_JUMP_BYTES], const char *library, const char *function,
                   const char *importer);

/* The same as a function of its own; NULL on failure. */
void *lk_jump_create(const char *library, const char *function, const char *importer);
