/* Finds the PTX text in what a program hands to the driver: a fatbin (or nvcc's wrapper round
 * one), a cubin built with -lineinfo, or PTX itself. */
#pragma once

#include <lockstep/status.h>

#include <stddef.h>
#include <stdint.h>

/* For the driver calls that give no size: the image may then reach as far as memory is readable. */
#define LK_IMAGE_SIZE_UNKNOWN SIZE_MAX

/* The most PTX text that one image may hold. */
#define LK_IMAGE_MAX_TEXT ((size_t)1 << 30)

/* Sets *text to NUL-terminated PTX, which the caller frees. Of several versions it takes the newest
 * that a device of `capability` (90 for 9.0) can run. A sound image without such PTX is
 * LK_ERR_UNAVAILABLE and the message gives the remedy; a damaged one is LK_ERR_INPUT. */
lk_status lk_image_read_ptx(const void *image, size_t size, unsigned capability, char **text,
                            lk_error *err);
