#include "ptx/image/image.h"

#include <errno.h>
#include <gelf.h>
#include <lz4.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#define FATBIN_MAGIC UINT32_C(0xBA55ED50)
#define WRAPPER_MAGIC UINT32_C(0x466243B1)

enum { ENTRY_PTX = 1, ENTRY_CUBIN = 2, PACKED_LZ4 = 0x2000, PACKED_ZSTD = 0x8000 };

typedef struct {
    const unsigned char *data;
    size_t size;
} bytes;

typedef struct {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
} fatbin_header;

typedef struct {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t size;
    uint32_t packed_size, options_offset, code_version, architecture, name_offset, name_size;
    uint64_t flags, reserved, unpacked_size;
} fatbin_entry;

typedef struct {
    uint32_t magic, version;
    const void *fatbin;
} fatbin_wrapper;

static bool holds(bytes all, uint64_t offset, uint64_t size)
{
    return offset <= all.size && size <= all.size - offset;
}

static bool take(bytes all, uint64_t offset, void *out, size_t size)
{
    if (!holds(all, offset, size))
        return false;
    memcpy(out, all.data + offset, size);
    return true;
}

/* Byte by byte, since a short text may end before the magic does. */
static bool starts_with(bytes all, uint32_t magic)
{
    for (unsigned i = 0; i < 4; i++)
        if (i >= all.size || all.data[i] != (unsigned char)(magic >> (8 * i)))
            return false;
    return true;
}

static lk_status damaged(lk_error *err, const char *what)
{
    return lk_fail(err, LK_ERR_INPUT, "damaged device code: %s", what);
}

static lk_status new_text(uint64_t size, char **text, lk_error *err)
{
    if (size > LK_IMAGE_MAX_TEXT)
        return damaged(err, "it declares more than 1 GiB of PTX");
    *text = calloc(size + 1, 1);
    return *text ? LK_OK : lk_fail(err, LK_ERR_MEMORY, "no host memory for device code");
}

static lk_status copy_text(bytes source, char **text, lk_error *err)
{
    const lk_status status = new_text(source.size, text, err);
    if (*text)
        memcpy(*text, source.data, source.size);
    return status;
}

static lk_status read_sections(Elf *cubin, char **text, lk_error *err)
{
    size_t names = 0;
    if (elf_getshdrstrndx(cubin, &names) != 0 || !elf_strptr(cubin, names, 0))
        return damaged(err, "a cubin's section table lies outside it");
    for (Elf_Scn *section = NULL; (section = elf_nextscn(cubin, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(cubin, names, header.sh_name) : NULL;
        if (!name || strcmp(name, ".nv_debug_ptx_txt") != 0)
            continue;
        const Elf_Data *data = elf_rawdata(section, NULL);
        if (!data || !data->d_buf)
            return damaged(err, "a cubin's PTX section lies outside it");
        LK_TRY(copy_text((bytes){data->d_buf, data->d_size}, text, err));
        for (size_t at = 0; at < data->d_size; at++)
            if ((*text)[at] == '\0')
                (*text)[at] = '\n';
        return LK_OK;
    }
    return lk_fail(err, LK_ERR_UNAVAILABLE,
                   "the cubin holds no PTX; compile it with -lineinfo, which keeps a copy (for "
                   "PyCUDA set PYCUDA_DEFAULT_NVCC_FLAGS=-lineinfo), or load a fatbin or PTX");
}

static lk_status read_cubin(bytes cubin, char **text, lk_error *err)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)cubin.data, cubin.size);
    const lk_status status = read_sections(elf, text, err);
    elf_end(elf);
    return status;
}

static lk_status unpack(const fatbin_entry *entry, bytes payload, char **out, size_t *size,
                        lk_error *err)
{
    *size = payload.size;
    if (!(entry->flags & (PACKED_LZ4 | PACKED_ZSTD)))
        return copy_text(payload, out, err);
    if (entry->packed_size > payload.size || entry->packed_size > INT32_MAX)
        return damaged(err, "a compressed fatbin entry is cut short");
    LK_TRY(new_text(entry->unpacked_size, out, err));
    *size = entry->unpacked_size;
    const bool sound =
        entry->flags & PACKED_ZSTD
            ? !ZSTD_isError(ZSTD_decompress(*out, *size, payload.data, entry->packed_size))
            : LZ4_decompress_safe((const char *)payload.data, *out, (int)entry->packed_size,
                                  (int)*size) >= 0;
    if (sound)
        return LK_OK;
    free(*out);
    *out = NULL;
    return damaged(err, "a fatbin entry does not decompress");
}

static lk_status read_entry(const fatbin_entry *entry, bytes payload, char **text, lk_error *err)
{
    size_t size = 0;
    if (entry->kind == ENTRY_PTX)
        return unpack(entry, payload, text, &size, err);
    char *cubin = NULL;
    LK_TRY(unpack(entry, payload, &cubin, &size, err));
    const lk_status status = read_cubin((bytes){(unsigned char *)cubin, size}, text, err);
    free(cubin);
    return status;
}

/* Leaves *best zero if no entry of that kind suits the device. */
static lk_status choose_entry(bytes entries, unsigned kind, unsigned capability, fatbin_entry *best,
                              bytes *payload, lk_error *err)
{
    *best = (fatbin_entry){0};
    for (uint64_t at = 0; at < entries.size;) {
        fatbin_entry entry;
        if (!take(entries, at, &entry, sizeof entry) || entry.header_size < sizeof entry ||
            !holds(entries, at + entry.header_size, entry.size))
            return damaged(err, "a fatbin entry lies outside the fatbin");
        if (entry.kind == kind && entry.architecture <= capability &&
            entry.architecture >= best->architecture) {
            *best = entry;
            *payload = (bytes){entries.data + at + entry.header_size, entry.size};
        }
        at += entry.header_size + entry.size;
    }
    return LK_OK;
}

static lk_status read_fatbin(bytes fatbin, unsigned capability, char **text, lk_error *err)
{
    fatbin_header header;
    if (!take(fatbin, 0, &header, sizeof header) || header.magic != FATBIN_MAGIC ||
        !holds(fatbin, header.header_size, header.size))
        return damaged(err, "the fatbin is shorter than its header says");
    const bytes entries = {fatbin.data + header.header_size, header.size};
    for (unsigned kind = ENTRY_PTX; kind <= ENTRY_CUBIN; kind++) {
        fatbin_entry entry;
        bytes payload = entries;
        LK_TRY(choose_entry(entries, kind, capability, &entry, &payload, err));
        const lk_status status =
            entry.kind ? read_entry(&entry, payload, text, err) : LK_ERR_UNAVAILABLE;
        if (status != LK_ERR_UNAVAILABLE)
            return status;
    }
    return lk_fail(err, LK_ERR_UNAVAILABLE,
                   "the device code holds no PTX for compute capability %u.%u or lower; compile "
                   "with -gencode arch=compute_%u,code=compute_%u or, if it is for a later "
                   "GPU, give --compute-capability",
                   capability / 10, capability % 10, capability, capability);
}

/* All from `start` on that this process can read, which bounds an image that has no size. */
static lk_status readable_from(const void *start, bytes *all, lk_error *err)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return lk_fail(err, LK_ERR_IO, "cannot read /proc/self/maps: %s", strerror(errno));
    uintptr_t end = (uintptr_t)start;
    for (char range[40], rights; fscanf(maps, "%39s %c%*[^\n]", range, &rights) == 2;) {
        char *dash;
        const uintptr_t low = strtoull(range, &dash, 16), high = strtoull(dash + 1, NULL, 16);
        if (low > end)
            break;
        if (rights == 'r' && high > end)
            end = high;
    }
    (void)fclose(maps);
    *all = (bytes){start, end - (uintptr_t)start};
    return all->size ? LK_OK : damaged(err, "its address is not in readable memory");
}

static lk_status read_wrapper(bytes all, unsigned capability, char **text, lk_error *err)
{
    fatbin_wrapper wrapper;
    if (!take(all, 0, &wrapper, sizeof wrapper) || !wrapper.fatbin)
        return damaged(err, "a fatbin wrapper points nowhere");
    LK_TRY(readable_from(wrapper.fatbin, &all, err));
    return read_fatbin(all, capability, text, err);
}

lk_status lk_image_read_ptx(const void *image, size_t size, unsigned capability, char **text,
                            lk_error *err)
{
    *text = NULL;
    if (!image)
        return lk_fail(err, LK_ERR_ARGUMENT, "the image of device code is null");
    bytes all = {image, size};
    if (size == LK_IMAGE_SIZE_UNKNOWN) {
        LK_TRY(readable_from(image, &all, err));
        /* A wrapper holds a pointer, so it can only come from memory, never from a file. */
        if (starts_with(all, WRAPPER_MAGIC))
            return read_wrapper(all, capability, text, err);
    }
    if (starts_with(all, FATBIN_MAGIC))
        return read_fatbin(all, capability, text, err);
    if (starts_with(all, UINT32_C(0x464C457F)))
        return read_cubin(all, text, err);
    const size_t limit = all.size <= LK_IMAGE_MAX_TEXT ? all.size : LK_IMAGE_MAX_TEXT + 1;
    return copy_text((bytes){image, strnlen(image, limit)}, text, err);
}
