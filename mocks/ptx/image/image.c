#include "ptx/image/cubin.h"
#include "ptx/image/fatbin.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define WRAPPER_MAGIC UINT32_C(0x466243B1)
#define ELF_MAGIC UINT32_C(0x464C457F)

enum { WRAPS_LINKED_FILES = 2 };

typedef struct {
    uint32_t magic, version;
    const void *fatbin;
} fatbin_wrapper;

void lk_device_code_free(lk_device_code *code)
{
    lk_text_free(&code->ptx);
    lk_table_clear(&code->registers);
}

/* Byte by byte, since a short text may end before the magic does. */
static bool starts_with(lk_bytes all, uint32_t magic)
{
    for (unsigned i = 0; i < 4; i++)
        if (i >= all.size || all.data[i] != (unsigned char)(magic >> (8 * i)))
            return false;
    return true;
}

/* All from `start` on that this process can read, which bounds an image that has no size. */
static lk_status readable_from(const void *start, lk_bytes *all, lk_error *err)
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
    *all = (lk_bytes){start, end - (uintptr_t)start};
    return all->size ? LK_OK : lk_image_damaged(err, "its address is not in readable memory");
}

/* A fatbin in memory says how long it is. The map of memory is read again only where it changes. */
static lk_status locate_fatbin(const void *start, lk_bytes *known, lk_bytes *fatbin, lk_error *err)
{
    if ((uintptr_t)start - (uintptr_t)known->data >= known->size)
        LK_TRY(readable_from(start, known, err));
    *fatbin = (lk_bytes){start, known->size - ((uintptr_t)start - (uintptr_t)known->data)};
    return LK_OK;
}

/* NVIDIA's library for launches from a kernel joins many links, and rests on the real driver. */
static bool is_device_runtime(const char *ptx)
{
    return strstr(ptx, "_cuda_device_runtime_cu_");
}

/* The linked machine code has no PTX, but the files that it was linked from have. One that has none
 * is left out, and missed only by a kernel that needs it. */
static lk_status read_linked(lk_bytes linked, const void *const *files, unsigned capability,
                             lk_device_code *code, lk_error *err)
{
    unsigned machine = 0;
    LK_TRY(lk_fatbin_read_registers(linked, capability, &code->registers, &machine, err));
    const size_t before = code->ptx.length;
    lk_error first = {0};
    for (lk_bytes known = {0}, fatbin; *files; files++) {
        LK_TRY(locate_fatbin(*files, &known, &fatbin, err));
        lk_device_code file = {0};
        lk_error why;
        lk_status status =
            lk_fatbin_read(fatbin, machine ? machine : capability, !machine, &file, &why);
        if (status == LK_OK && !is_device_runtime(lk_text_string(&file.ptx)))
            status = lk_ptx_append(
                &code->ptx, (lk_bytes){(unsigned char *)file.ptx.data, file.ptx.length}, &why);
        lk_device_code_free(&file);
        if (status != LK_OK && status != LK_ERR_UNAVAILABLE)
            return lk_fail(err, status, "%s", why.message);
        if (status != LK_OK && first.status == LK_OK)
            first = why;
    }
    if (code->ptx.length == before && first.status != LK_OK)
        return lk_fail(err, first.status, "%s", first.message);
    return LK_OK;
}

static lk_status read_wrapper(lk_bytes all, unsigned capability, lk_device_code *code,
                              lk_error *err)
{
    fatbin_wrapper wrapper;
    const void *const *files = NULL;
    if (!lk_bytes_take(all, 0, &wrapper, sizeof wrapper) || !wrapper.fatbin)
        return lk_image_damaged(err, "a fatbin wrapper points nowhere");
    if (wrapper.version == WRAPS_LINKED_FILES)
        (void)lk_bytes_take(all, sizeof wrapper, (void *)&files, sizeof files);
    lk_bytes fatbin;
    LK_TRY(locate_fatbin(wrapper.fatbin, &all, &fatbin, err));
    return files ? read_linked(fatbin, files, capability, code, err)
                 : lk_fatbin_read(fatbin, capability, false, code, err);
}

static lk_status read_cubin(Elf *cubin, unsigned capability, lk_device_code *code, lk_error *err)
{
    lk_cubin_target target;
    LK_TRY(lk_cubin_target_of(cubin, &target, err));
    if (target.machine && !lk_device_runs(capability, target.machine, LK_PORTABLE, true))
        return lk_refuse_architecture(capability, target.machine, err);
    const size_t before = code->ptx.length;
    LK_TRY(lk_cubin_read_ptx(cubin, &code->ptx, err));
    if (code->ptx.length == before)
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "the cubin holds no PTX; compile it with -lineinfo, which keeps a copy, or "
                       "load a fatbin or PTX");
    return lk_cubin_read_registers(cubin, &code->registers, err);
}

static lk_status read_elf(Elf *elf, unsigned capability, lk_device_code *code, lk_error *err)
{
    lk_bytes fatbins;
    if (!lk_elf_next_section(elf, NULL, "__nv_relfatbin", &fatbins) &&
        !lk_elf_next_section(elf, NULL, ".nv_fatbin", &fatbins))
        return read_cubin(elf, capability, code, err);
    do {
        LK_TRY(lk_fatbin_read(fatbins, capability, false, code, err));
        const size_t size = lk_fatbin_size(fatbins);
        fatbins = (lk_bytes){fatbins.data + size, fatbins.size - size};
    } while (lk_fatbin_size(fatbins));
    return LK_OK;
}

static lk_status check_target(const char *ptx, unsigned capability, lk_error *err)
{
    const char *directive = strstr(ptx, ".target");
    const char *name = directive ? directive + 7 + strspn(directive + 7, " \t") : "";
    if (strncmp(name, "sm_", 3) != 0)
        return LK_OK;
    char *suffix;
    const unsigned target = (unsigned)strtoul(name + 3, &suffix, 10);
    const lk_reach reach = *suffix == 'a' ? LK_SPECIFIC : *suffix == 'f' ? LK_FAMILY : LK_PORTABLE;
    return lk_device_runs(capability, target, reach, false)
               ? LK_OK
               : lk_refuse_architecture(capability, target, err);
}

static lk_status read_image(const void *image, size_t size, unsigned capability,
                            lk_device_code *code, lk_error *err)
{
    if (!image)
        return lk_fail(err, LK_ERR_ARGUMENT, "the image of device code is null");
    lk_bytes all = {image, size};
    if (size == LK_IMAGE_SIZE_UNKNOWN) {
        LK_TRY(readable_from(image, &all, err));
        /* A wrapper holds a pointer, so it can only come from memory, never from a file. */
        if (starts_with(all, WRAPPER_MAGIC))
            return read_wrapper(all, capability, code, err);
    }
    if (starts_with(all, LK_FATBIN_MAGIC))
        return lk_fatbin_read(all, capability, false, code, err);
    if (starts_with(all, ELF_MAGIC)) {
        Elf *elf = lk_elf_open(all);
        const lk_status status = read_elf(elf, capability, code, err);
        elf_end(elf);
        return status;
    }
    const size_t limit = all.size <= LK_IMAGE_MAX_TEXT ? all.size : LK_IMAGE_MAX_TEXT + 1;
    return lk_ptx_append(&code->ptx, (lk_bytes){image, strnlen(image, limit)}, err);
}

/* A driver supplies this function. The mock's handle of a condition is the address of its value. */
static lk_status define_condition_setter(lk_text *ptx, size_t from, lk_error *err)
{
    static const char text[] =
        ".version 7.0\n.target sm_50\n.address_size 64\n"
        ".weak .func cudaGraphSetConditional(.param .b64 handle, .param .b32 value) {\n"
        "  .reg .b64 a; .reg .b32 v; ld.param.b64 a, [handle]; ld.param.b32 v, [value];\n"
        "  st.global.b32 [a], v; ret;\n}\n";
    return strstr(lk_text_string(ptx) + from, ".extern .func cudaGraphSetConditional")
               ? lk_ptx_append(ptx, (lk_bytes){(const unsigned char *)text, sizeof text - 1}, err)
               : LK_OK;
}

lk_status lk_image_read(const void *image, size_t size, unsigned capability, lk_device_code *code,
                        lk_error *err)
{
    const size_t before = code->ptx.length;
    LK_TRY(read_image(image, size, capability, code, err));
    LK_TRY(define_condition_setter(&code->ptx, before, err));
    return capability ? check_target(lk_text_string(&code->ptx) + before, capability, err) : LK_OK;
}

lk_status lk_image_read_ptx(const void *image, size_t size, unsigned capability, char **text,
                            lk_error *err)
{
    lk_device_code code = {0};
    const lk_status status = read_image(image, size, capability, &code, err);
    *text = NULL;
    if (status == LK_OK) {
        lk_text_append(&code.ptx, "", 0);
        *text = code.ptx.data;
        code.ptx = (lk_text){0};
    }
    lk_device_code_free(&code);
    return status == LK_OK && !*text ? lk_image_out_of_memory(err) : status;
}

lk_status lk_image_read_registers(const void *cubin, size_t size, lk_table *registers,
                                  lk_error *err)
{
    Elf *elf = lk_elf_open((lk_bytes){cubin, size});
    const lk_status status = lk_cubin_read_registers(elf, registers, err);
    elf_end(elf);
    return status;
}

lk_status lk_image_read_archive(const void *archive, size_t size, unsigned capability,
                                void (*take)(void *context, lk_device_code code), void *context,
                                lk_error *err)
{
    Elf *all = lk_elf_open((lk_bytes){archive, size});
    const bool sound = elf_kind(all) == ELF_K_AR;
    Elf_Cmd next = ELF_C_READ_MMAP;
    for (Elf *member; sound && (member = elf_begin(-1, next, all)); elf_end(member)) {
        lk_device_code code = {0};
        if (read_elf(member, capability, &code, NULL) == LK_OK &&
            !is_device_runtime(lk_text_string(&code.ptx)))
            take(context, code);
        else
            lk_device_code_free(&code);
        next = elf_next(member);
    }
    elf_end(all);
    return sound ? LK_OK : lk_image_damaged(err, "it is no static library");
}
