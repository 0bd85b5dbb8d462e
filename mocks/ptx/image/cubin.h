/* Machine code for a GPU: what it was compiled from, and what its kernels need. */
#pragma once

#include "ptx/image/bytes.h"

#include <gelf.h>

typedef struct {
    unsigned machine; /* 86 for sm_86; 0 if it does not say */
    unsigned source;  /* 80 if it was compiled from compute_80; likewise */
} lk_cubin_target;

lk_status lk_cubin_target_of(Elf *cubin, lk_cubin_target *target, lk_error *err);

/* Appends the PTX that -lineinfo keeps in it, a text for each file; nothing if there is none. */
lk_status lk_cubin_read_ptx(Elf *cubin, lk_text *ptx, lk_error *err);

/* Sets the count of each function that it states one for. */
lk_status lk_cubin_read_registers(Elf *cubin, lk_table *registers, lk_error *err);

/* The next section, after `section` or from NULL, whose name starts with `start`. Its bytes are
 * empty if they lie outside the file. */
Elf_Scn *lk_elf_next_section(Elf *elf, Elf_Scn *section, const char *start, lk_bytes *bytes);

/* NULL if the bytes are no ELF file or archive, which all the functions above accept. */
Elf *lk_elf_open(lk_bytes file);
