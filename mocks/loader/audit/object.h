/* The file of a program or library that the dynamic linker has just mapped. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *bytes;
    size_t size;
    ElfW(Addr) bias; /* from an address in the file to one in memory */
    struct {
        const ElfW(Phdr) * segment;
        ElfW(Addr) begin, end;
    } writable; /* the loaded pages from the lowest patch in one segment to the highest */
} lk_object_file;

/* A section whose entries name strings. All zeros if the file has none, or a damaged one. */
typedef struct {
    const void *entries;
    size_t count, bytes;
    ElfW(Addr) address;
    const char *strings;
    size_t string_bytes;
} lk_section;

bool lk_object_file_open(lk_object_file *file, const char *path, ElfW(Addr) bias);
void lk_object_file_close(lk_object_file *file);

/* The first section of that type, such as SHT_SYMTAB. */
lk_section lk_object_file_section(const lk_object_file *file, unsigned type);

/* "" if the offset is out of range. */
const char *lk_section_string(const lk_section *section, size_t offset);

/* The index of the symbol that defines `name`, or 0. */
size_t lk_section_defines(const lk_section *symbols, const char *name);

/* Overwrites loaded bytes, unless they are no longer those of the file or cannot be written. The
 * pages get their rights back when the file is closed. */
void lk_object_file_patch(lk_object_file *file, ElfW(Addr) address, const void *bytes,
                          size_t count);
