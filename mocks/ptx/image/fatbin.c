#include "ptx/image/fatbin.h"

#include "ptx/image/cubin.h"

#include <lz4.h>
#include <stdlib.h>
#include <zstd.h>

enum { ENTRY_PTX = 1, ENTRY_CUBIN = 2 };
enum { PACKED_LZ4 = 0x2000, PACKED_ZSTD = 0x8000, SPECIFIC = 0x100000, FAMILY = 0x200000 };

typedef struct {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
} fatbin_header;

typedef struct {
    struct {
        uint16_t kind, version;
        uint32_t header_size;
        uint64_t size;
        uint32_t packed_size, options_offset, code_version, architecture, name_offset, name_size;
        uint64_t flags, reserved, unpacked_size;
    } head;
    lk_bytes payload;
} fatbin_entry;

/* The entries that a choice is made among. */
typedef struct {
    unsigned kind, capability; /* a capability of 0 takes all */
    unsigned architecture;     /* if not 0, only this one, and with `reach` */
    lk_reach reach;
} wish;

bool lk_device_runs(unsigned capability, unsigned architecture, lk_reach reach, bool machine_code)
{
    if (reach == LK_SPECIFIC)
        return architecture == capability;
    return architecture <= capability &&
           (architecture / 10 == capability / 10 || (reach == LK_PORTABLE && !machine_code));
}

lk_status lk_refuse_architecture(unsigned capability, unsigned architecture, lk_error *err)
{
    if (!architecture)
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "the device code holds no PTX and no machine code, as after -dlto alone; "
                       "compile with -gencode arch=compute_%u,code=compute_%u as well",
                       capability, capability);
    return lk_fail(err, LK_ERR_UNAVAILABLE,
                   "a GPU of compute capability %u.%u would refuse this device code, which is for "
                   "%u.%u; give --compute-capability %u.%u, or compile with -gencode "
                   "arch=compute_%u,code=compute_%u",
                   capability / 10, capability % 10, architecture / 10, architecture % 10,
                   architecture / 10, architecture % 10, capability, capability);
}

size_t lk_fatbin_size(lk_bytes fatbin)
{
    fatbin_header header;
    return lk_bytes_take(fatbin, 0, &header, sizeof header) && header.magic == LK_FATBIN_MAGIC &&
                   header.header_size >= sizeof header &&
                   lk_bytes_hold(fatbin, header.header_size, header.size)
               ? header.header_size + header.size
               : 0;
}

static lk_reach reach_of(const fatbin_entry *entry)
{
    if (entry->head.flags & SPECIFIC)
        return LK_SPECIFIC;
    return entry->head.flags & FAMILY ? LK_FAMILY : LK_PORTABLE;
}

static bool grants(const fatbin_entry *entry, wish wanted)
{
    const unsigned architecture = entry->head.architecture;
    if (entry->head.kind != wanted.kind)
        return false;
    if (wanted.architecture)
        return architecture == wanted.architecture && reach_of(entry) == wanted.reach;
    return !wanted.capability || lk_device_runs(wanted.capability, architecture, reach_of(entry),
                                                wanted.kind == ENTRY_CUBIN);
}

/* The newest is best, and of two for one architecture the more specific. */
static uint64_t rank(const fatbin_entry *entry)
{
    static const unsigned bonus[] = {[LK_PORTABLE] = 0, [LK_FAMILY] = 1, [LK_SPECIFIC] = 2};
    return (uint64_t)entry->head.architecture * LK_COUNT(bonus) + bonus[reach_of(entry)];
}

/* Leaves *best zero if no entry will do. */
static lk_status choose(lk_bytes fatbin, wish wanted, fatbin_entry *best, lk_error *err)
{
    *best = (fatbin_entry){0};
    fatbin_header header;
    fatbin.size = lk_fatbin_size(fatbin);
    if (!lk_bytes_take(fatbin, 0, &header, sizeof header))
        return lk_image_damaged(err, "the fatbin is shorter than its header says");
    for (uint64_t at = header.header_size; at < fatbin.size;) {
        fatbin_entry entry;
        if (!lk_bytes_take(fatbin, at, &entry.head, sizeof entry.head) ||
            entry.head.header_size < sizeof entry.head ||
            !lk_bytes_hold(fatbin, at + entry.head.header_size, entry.head.size))
            return lk_image_damaged(err, "a fatbin entry lies outside the fatbin");
        entry.payload = (lk_bytes){fatbin.data + at + entry.head.header_size, entry.head.size};
        if (grants(&entry, wanted) && rank(&entry) >= rank(best))
            *best = entry;
        at += entry.head.header_size + entry.head.size;
    }
    return LK_OK;
}

/* The caller frees *copy, which is NULL if the entry is not compressed, even after a failure. */
static lk_status unpack(const fatbin_entry *entry, lk_bytes *plain, char **copy, lk_error *err)
{
    const size_t packed = entry->head.packed_size, size = entry->head.unpacked_size;
    const char *payload = (const char *)entry->payload.data;
    *plain = entry->payload;
    *copy = NULL;
    if (!(entry->head.flags & (PACKED_LZ4 | PACKED_ZSTD)))
        return LK_OK;
    if (packed > entry->payload.size || packed > INT32_MAX)
        return lk_image_damaged(err, "a compressed fatbin entry is cut short");
    if (size > LK_IMAGE_MAX_TEXT)
        return lk_image_damaged(err, "it declares more than 1 GiB of PTX");
    *copy = calloc(size + 1, 1);
    if (!*copy)
        return lk_image_out_of_memory(err);
    *plain = (lk_bytes){(unsigned char *)*copy, size};
    const bool sound = entry->head.flags & PACKED_ZSTD
                           ? !ZSTD_isError(ZSTD_decompress(*copy, size, payload, packed))
                           : LZ4_decompress_safe(payload, *copy, (int)packed, (int)size) >= 0;
    return sound ? LK_OK : lk_image_damaged(err, "a fatbin entry does not decompress");
}

static lk_status read_ptx(const fatbin_entry *entry, lk_text *ptx, lk_error *err)
{
    lk_bytes text;
    char *copy;
    lk_status status = unpack(entry, &text, &copy, err);
    if (status == LK_OK)
        status = lk_ptx_append(
            ptx, (lk_bytes){text.data, strnlen((const char *)text.data, text.size)}, err);
    free(copy);
    return status;
}

/* The fatbin's own PTX comes first, since only that has the lines of the source. */
static lk_status read_source(lk_bytes fatbin, const fatbin_entry *entry, Elf *cubin, lk_text *ptx,
                             lk_error *err)
{
    lk_cubin_target target;
    fatbin_entry source;
    const unsigned machine = entry->head.architecture;
    LK_TRY(lk_cubin_target_of(cubin, &target, err));
    const wish wanted = {ENTRY_PTX, 0, target.source ? target.source : machine, reach_of(entry)};
    LK_TRY(choose(fatbin, wanted, &source, err));
    if (source.head.kind)
        return read_ptx(&source, ptx, err);
    const size_t before = ptx->length;
    LK_TRY(lk_cubin_read_ptx(cubin, ptx, err));
    if (ptx->length > before)
        return LK_OK;
    const char *suffix = (const char *[]){"", "a", "f"}[wanted.reach];
    return lk_fail(err, LK_ERR_UNAVAILABLE,
                   "a GPU would run the machine code for sm_%u%s, and the program holds no PTX "
                   "for that; compile with -gencode arch=compute_%u%s,code=compute_%u%s as well, "
                   "or with -lineinfo, which NVCC_APPEND_FLAGS=-lineinfo adds to any build",
                   machine, suffix, wanted.architecture, suffix, wanted.architecture, suffix);
}

/* `ptx` may be NULL. */
static lk_status read_machine_code(lk_bytes fatbin, const fatbin_entry *entry, lk_text *ptx,
                                   lk_table *registers, lk_error *err)
{
    lk_bytes file;
    char *copy;
    lk_status status = unpack(entry, &file, &copy, err);
    Elf *cubin = status == LK_OK ? lk_elf_open(file) : NULL;
    if (status == LK_OK && ptx)
        status = read_source(fatbin, entry, cubin, ptx, err);
    if (status == LK_OK)
        status = lk_cubin_read_registers(cubin, registers, err);
    elf_end(cubin);
    free(copy);
    return status;
}

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && strcmp(value, "1") == 0;
}

static bool is_compilation_forced(void)
{
    return is_set("CUDA_FORCE_PTX_JIT");
}

lk_status lk_fatbin_read_registers(lk_bytes fatbin, unsigned capability, lk_table *registers,
                                   unsigned *architecture, lk_error *err)
{
    fatbin_entry entry;
    LK_TRY(choose(fatbin, (wish){.kind = ENTRY_CUBIN, .capability = capability}, &entry, err));
    *architecture = is_compilation_forced() ? 0 : entry.head.architecture;
    return *architecture ? read_machine_code(fatbin, &entry, NULL, registers, err) : LK_OK;
}

lk_status lk_fatbin_read(lk_bytes fatbin, unsigned capability, bool compiles, lk_device_code *code,
                         lk_error *err)
{
    fatbin_entry entry;
    LK_TRY(choose(fatbin, (wish){.kind = ENTRY_CUBIN, .capability = capability}, &entry, err));
    const bool has_machine_code = entry.head.kind && capability;
    if (has_machine_code && !compiles && !is_compilation_forced())
        return read_machine_code(fatbin, &entry, &code->ptx, &code->registers, err);
    LK_TRY(choose(fatbin, (wish){.kind = ENTRY_PTX, .capability = capability}, &entry, err));
    if (entry.head.kind && capability && !compiles && is_set("CUDA_DISABLE_PTX_JIT"))
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "CUDA_DISABLE_PTX_JIT=1 makes a GPU refuse this PTX; unset it, or compile "
                       "with -arch=sm_%u",
                       capability);
    if (entry.head.kind) {
        const lk_bytes header = {entry.payload.data - entry.head.header_size,
                                 entry.head.header_size};
        LK_TRY(lk_read_register_limit(header, &code->registers, err));
        return read_ptx(&entry, &code->ptx, err);
    }
    if (has_machine_code && is_compilation_forced())
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "CUDA_FORCE_PTX_JIT=1 makes a GPU ignore machine code, and the program "
                       "holds no PTX for this device; unset it, or compile with -gencode "
                       "arch=compute_%u,code=compute_%u as well",
                       capability, capability);
    LK_TRY(choose(fatbin, (wish){.kind = ENTRY_PTX}, &entry, err));
    if (!entry.head.kind)
        LK_TRY(choose(fatbin, (wish){.kind = ENTRY_CUBIN}, &entry, err));
    return lk_refuse_architecture(capability, entry.head.architecture, err);
}
