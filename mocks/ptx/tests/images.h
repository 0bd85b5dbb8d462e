/* Containers of device code, made by hand so that each variant can be had. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Start from {0}. */
typedef struct {
    _Alignas(8) unsigned char bytes[8192];
    size_t size;
} test_image;

typedef enum { HOLDS_PTX = 1, HOLDS_CUBIN = 2 } entry_kind;
typedef enum { PACK_NONE = 0, PACK_LZ4 = 0x2000, PACK_ZSTD = 0x8000 } packing;

void fatbin_add(test_image *fatbin, entry_kind kind, uint32_t architecture, packing how,
                const void *payload, size_t size);

/* A cubin with one section of that name, which holds `text` with NULs for its line ends. */
void cubin_make(test_image *cubin, const char *section, const char *text);
