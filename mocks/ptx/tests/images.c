#include "images.h"

#include <elf.h>
#include <lz4.h>
#include <string.h>
#include <zstd.h>

enum { FATBIN_HEADER = 16, ENTRY_HEADER = 80 };

static void put(unsigned char *at, uint64_t value, size_t size)
{
    memcpy(at, &value, size);
}

void fatbin_add(test_image *fatbin, entry_kind kind, uint32_t architecture, packing how,
                const void *payload, size_t size)
{
    if (fatbin->size == 0)
        fatbin->size = FATBIN_HEADER;
    unsigned char *entry = fatbin->bytes + fatbin->size, *data = entry + ENTRY_HEADER;
    const size_t room = sizeof fatbin->bytes - fatbin->size - ENTRY_HEADER;
    size_t packed = size;
    if (how == PACK_ZSTD)
        packed = ZSTD_compress(data, room, payload, size, 1);
    else if (how == PACK_LZ4)
        packed = (size_t)LZ4_compress_default(payload, (char *)data, (int)size, (int)room);
    else
        memcpy(data, payload, size);
    const size_t padded = (packed + 8) / 8 * 8;
    put(entry, kind, 2);
    put(entry + 4, ENTRY_HEADER, 4);
    put(entry + 8, padded, 8);
    put(entry + 16, packed, 4);
    put(entry + 28, architecture, 4);
    put(entry + 40, how, 8);
    put(entry + 56, size, 8);
    fatbin->size += ENTRY_HEADER + padded;
    put(fatbin->bytes, UINT64_C(0x00100001BA55ED50), 8);
    put(fatbin->bytes + 8, fatbin->size - FATBIN_HEADER, 8);
}

void cubin_make(test_image *cubin, const char *section, const char *text)
{
    const size_t names_at = sizeof(Elf64_Ehdr) + 3 * sizeof(Elf64_Shdr),
                 names_size = strlen(section) + 2;
    const Elf64_Ehdr header = {
        .e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_shstrndx = 1,
        .e_shoff = sizeof header,
        .e_shnum = 3};
    const Elf64_Shdr sections[3] = {
        {0},
        {.sh_type = SHT_STRTAB, .sh_offset = names_at, .sh_size = names_size},
        {.sh_name = 1,
         .sh_type = SHT_PROGBITS,
         .sh_offset = names_at + names_size,
         .sh_size = strlen(text)}};
    memcpy(cubin->bytes, &header, sizeof header);
    memcpy(cubin->bytes + sizeof header, sections, sizeof sections);
    memcpy(cubin->bytes + names_at + 1, section, names_size - 1);
    for (cubin->size = names_at + names_size; *text; text++)
        cubin->bytes[cubin->size++] = *text == '\n' ? 0 : (unsigned char)*text;
}
