/* A fatbin holds one file's device code for several GPUs, as machine code and as PTX. A GPU runs
 * the newest machine code that suits it, and compiles PTX only if there is none. */
#pragma once

#include "ptx/image/bytes.h"

#define LK_FATBIN_MAGIC UINT32_C(0xBA55ED50)

/* Adds to `code` the PTX of what the device would run. With `compiles` it ignores machine code. */
lk_status lk_fatbin_read(lk_bytes fatbin, unsigned capability, bool compiles, lk_device_code *code,
                         lk_error *err);

/* Reads only the register counts of the machine code that suits the device, and gives its
 * architecture; 0 if there is none. */
lk_status lk_fatbin_read_registers(lk_bytes fatbin, unsigned capability, lk_table *registers,
                                   unsigned *architecture, lk_error *err);

/* Its length with its header; 0 if it is none, or cut short. */
size_t lk_fatbin_size(lk_bytes fatbin);

/* The suffix of an architecture: sm_90a is for that device alone, sm_100f for its family. */
typedef enum { LK_PORTABLE, LK_SPECIFIC, LK_FAMILY } lk_reach;

bool lk_device_runs(unsigned capability, unsigned architecture, lk_reach reach, bool machine_code);

/* Always LK_ERR_UNAVAILABLE, for code that is for `architecture`; 0 if that is not known. */
lk_status lk_refuse_architecture(unsigned capability, unsigned architecture, lk_error *err);
