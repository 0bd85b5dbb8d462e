#include "redirect.h"

#include "jump.h"
#include "stand_in.h"

#include <ctype.h>
#include <internal/table.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    char path[PATH_MAX];
    lk_object_file file;
    lk_section exports;
} stand_in;

static bool open_stand_in(stand_in *out, const char *library)
{
    if (!lk_stand_in_for(library, out->path) || !lk_object_file_open(&out->file, out->path, 0))
        return false;
    out->exports = lk_object_file_section(&out->file, SHT_DYNSYM);
    return true;
}

static bool has_prefix(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0 && isupper(name[strlen(prefix)]);
}

/* The name of a defined function that is spelt like one of the Runtime API, or NULL. */
static const char *runtime_name(const lk_section *symbols, const ElfW(Sym) * symbol)
{
    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF)
        return NULL;
    const char *name = lk_section_string(symbols, symbol->st_name);
    return (has_prefix(name, "cuda") || has_prefix(name, "__cuda")) && !strchr(name, '.') ? name
                                                                                          : NULL;
}

/* CUDA 13 dropped the suffixes of CUDA 12, and with them the cudaThread calls of earlier ones. */
static const char *runtime_within(const lk_section *symbols)
{
    if (!lk_section_defines(symbols, "__cudaRegisterFatBinary") ||
        !lk_section_defines(symbols, "cudaRuntimeGetVersion"))
        return NULL;
    if (lk_section_defines(symbols, "cudaGetDeviceProperties_v2"))
        return "libcudart.so.12";
    return lk_section_defines(symbols, "cudaBindTexture") ? NULL : "libcudart.so.13";
}

/* The runtime is one piece of code, and what lies outside it, such as cudaCheck, is the user's. Its
 * ends are taken from the known names that occur once: nvcc gives some to wrappers of its own. */
static void find_ends(const lk_section *symbols, const lk_section *known, ElfW(Addr) * first,
                      ElfW(Addr) * last)
{
    lk_table seen = {.borrows_keys = true}; /* the address of each name; 0 if it has several */
    const ElfW(Sym) *all = symbols->entries, *exports = known->entries;
    for (size_t i = 0; i < symbols->count; i++) {
        const char *name = runtime_name(symbols, &all[i]);
        const size_t before = seen.count;
        lk_table_entry *entry = name ? lk_table_add(&seen, name, strlen(name)) : NULL;
        if (entry)
            entry->value = seen.count > before ? all[i].st_value : 0;
    }
    *first = UINTPTR_MAX;
    *last = 0;
    for (size_t i = 0; i < known->count; i++) {
        const char *name = runtime_name(known, &exports[i]);
        const lk_table_entry *entry = name ? lk_table_find(&seen, name, strlen(name)) : NULL;
        if (entry && entry->value) {
            *first = entry->value < *first ? entry->value : *first;
            *last = entry->value > *last ? entry->value : *last;
        }
    }
    lk_table_clear(&seen);
}

void lk_redirect_static_runtime(lk_object_file *file)
{
    enum { FUNCTION_ALIGNMENT = 16 }; /* so the shortest have padding enough for a jump */
    const lk_section symbols = lk_object_file_section(file, SHT_SYMTAB);
    const char *library = runtime_within(&symbols);
    stand_in runtime;
    if (!library || !open_stand_in(&runtime, library))
        return;

    const ElfW(Sym) *all = symbols.entries;
    ElfW(Addr) first, last;
    find_ends(&symbols, &runtime.exports, &first, &last);
    for (const ElfW(Sym) *symbol = all; symbol < all + symbols.count; symbol++) {
        const char *name = runtime_name(&symbols, symbol);
        unsigned char code[LK_JUMP_BYTES];
        if (name && symbol->st_value >= first && symbol->st_value <= last &&
            (symbol->st_size >= sizeof code || symbol->st_value % FUNCTION_ALIGNMENT == 0) &&
            lk_jump_write(code, runtime.path, name, NULL))
            lk_object_file_patch(file, symbol->st_value, code, sizeof code);
    }
    lk_object_file_close(&runtime.file);
}

/* These libraries have no symbol versions, so their functions are told by name, and each may yet
 * turn out to be another library's. */
static const struct {
    const char *library, *prefix;
} unversioned[] = {{"libcuda.so.1", "cu"}, {"libnvidia-ml.so.1", "nvml"}, {"libnccl.so.2", "nccl"}};

/* Takes the imports that bear `version` or, with a `prefix`, those that bear none. */
static void bind_unknown(lk_object_file *file, const char *importer, const char *library,
                         unsigned version, const char *prefix)
{
    stand_in provider;
    if (!open_stand_in(&provider, library))
        return;
    const lk_section symbols = lk_object_file_section(file, SHT_DYNSYM);
    const lk_section versions = lk_object_file_section(file, SHT_GNU_versym);
    for (size_t i = 0; i < symbols.count; i++) {
        ElfW(Sym) symbol = ((const ElfW(Sym) *)symbols.entries)[i];
        const unsigned own = i < versions.count ? ((const ElfW(Half) *)versions.entries)[i] : 0;
        const char *name = lk_section_string(&symbols, symbol.st_name);
        if (symbol.st_shndx != SHN_UNDEF || symbol.st_info != ELF64_ST_INFO(STB_GLOBAL, STT_FUNC) ||
            (prefix ? own > VER_NDX_GLOBAL || !has_prefix(name, prefix) : own != version) ||
            lk_section_defines(&provider.exports, name))
            continue;
        /* The dynamic linker does not search for a hidden symbol: it takes the value. */
        symbol.st_other = STV_HIDDEN;
        symbol.st_shndx = SHN_ABS;
        symbol.st_value = (uintptr_t)lk_jump_create(provider.path, name, prefix ? importer : NULL);
        if (symbol.st_value)
            lk_object_file_patch(file, symbols.address + i * sizeof symbol, &symbol, sizeof symbol);
    }
    lk_object_file_close(&provider.file);
}

static void bind_versioned(lk_object_file *file, const char *name)
{
    const lk_section needs = lk_object_file_section(file, SHT_GNU_verneed);
    const char *start = needs.entries;
    for (size_t i = 0, at = 0; i < needs.count && at + sizeof(ElfW(Verneed)) <= needs.bytes; i++) {
        const ElfW(Verneed) *need = (const void *)(start + at);
        /* Each of NVIDIA's libraries has a single version. */
        if (need->vn_cnt == 1 && at + need->vn_aux + sizeof(ElfW(Vernaux)) <= needs.bytes) {
            const ElfW(Vernaux) *version = (const void *)(start + at + need->vn_aux);
            bind_unknown(file, name, lk_section_string(&needs, need->vn_file), version->vna_other,
                         NULL);
        }
        at += need->vn_next;
    }
}

void lk_redirect_unknown_imports(lk_object_file *file, const char *name)
{
    bind_versioned(file, name);
    const lk_section dynamic = lk_object_file_section(file, SHT_DYNAMIC);
    const ElfW(Dyn) *entry = dynamic.entries;
    for (size_t i = 0; i < dynamic.count; i++)
        for (size_t k = 0;
             entry[i].d_tag == DT_NEEDED && k < sizeof unversioned / sizeof *unversioned; k++)
            if (strcmp(lk_section_string(&dynamic, entry[i].d_un.d_val), unversioned[k].library) ==
                0)
                bind_unknown(file, name, unversioned[k].library, 0, unversioned[k].prefix);
}
