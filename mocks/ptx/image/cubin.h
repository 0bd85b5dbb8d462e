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

#define LK_CUBIN_HAS_STACK (UINT64_C(1) << 32)

/* Sets the count of each function that it states one for, plus LK_CUBIN_HAS_STACK if it has one. */
lk_status lk_cubin_read_registers(Elf *cubin, lk_table *registers, lk_error *err);

/* Among the counts, the limit that a GPU keeps to when it compiles the PTX. */
#define LK_REGISTER_LIMIT "-maxrregcount"

/* Sets that, if it is in the options for ptxas that a fatbin keeps with its PTX. */
lk_status lk_read_register_limit(lk_bytes options, lk_table *registers, lk_error *err);

/* The next section, after `section` or from NULL, whose name starts with `start`. Its bytes are
 * empty if they lie outside the file. */
Elf_Scn *lk_elf_next_section(Elf *elf, Elf_Scn *section, const char *start, lk_bytes *bytes);

/* NULL if the bytes are no ELF file or archive, which all the functions above accept. */
Elf *lk_elf_open(lk_bytes file);
