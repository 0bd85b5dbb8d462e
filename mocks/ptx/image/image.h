/* Finds the PTX in what a program hands to the driver: a fatbin (or nvcc's wrapper round one, or
 * round several that were linked), a cubin built with -lineinfo, a host object, or PTX itself. */
#pragma once

#include <internal/table.h>
#include <lockstep/text.h>

/* For the driver calls that give no size: the image may then reach as far as memory is readable. */
#define LK_IMAGE_SIZE_UNKNOWN SIZE_MAX

/* The most PTX text that one image may hold. */
#define LK_IMAGE_MAX_TEXT ((size_t)1 << 30)

/* Start from {0}. */
typedef struct {
    lk_text ptx;        /* a text for each file, one after the other */
    lk_table registers; /* of each kernel by its name, where there is machine code to tell */
} lk_device_code;

void lk_device_code_free(lk_device_code *code);

/* Adds the code that a device of `capability` (90 for 9.0) would run. If it would refuse the image,
 * or run machine code whose PTX is not there, that is LK_ERR_UNAVAILABLE and the message gives the
 * remedy. A damaged image is LK_ERR_INPUT. A capability of 0 takes the newest PTX of a fatbin. */
lk_status lk_image_read(const void *image, size_t size, unsigned capability, lk_device_code *code,
                        lk_error *err);

/* The same, for the text alone, which the caller frees. Plain PTX may be for any device. */
lk_status lk_image_read_ptx(const void *image, size_t size, unsigned capability, char **text,
                            lk_error *err);

/* Reads the register counts of a cubin that need not hold PTX. */
lk_status lk_image_read_registers(const void *cubin, size_t size, lk_table *registers,
                                  lk_error *err);

/* Calls `take` with the code of each member of a static library that has any for the device. The
 * code is then the callee's. */
lk_status lk_image_read_archive(const void *archive, size_t size, unsigned capability,
                                void (*take)(void *context, lk_device_code code), void *context,
                                lk_error *err);
