#include "frameworks/symbols.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

/* With an address, a symbol that covers it and holds the name; without, one of that very name. */
typedef struct {
    const char *name;
    GElf_Addr address;
} query;

static GElf_Addr search_section(Elf *file, Elf_Scn *section, query wanted)
{
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) ||
        (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
        return 0;
    Elf_Data *symbols = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        const bool fits =
            wanted.address ? wanted.address - symbol.st_value < symbol.st_size : symbol.st_size > 0;
        const char *name = fits ? elf_strptr(file, header.sh_link, symbol.st_name) : NULL;
        if (name && (wanted.address ? !!strstr(name, wanted.name) : !strcmp(name, wanted.name)))
            return symbol.st_value;
    }
    return 0;
}

/* The symbol's address in the file, or 0. */
static GElf_Addr search(const struct link_map *object, query wanted)
{
    const int descriptor =
        open(object->l_name[0] ? object->l_name : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return 0;
    elf_version(EV_CURRENT);
    Elf *file = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    GElf_Addr found = 0;
    for (Elf_Scn *section = elf_nextscn(file, NULL); section && !found;
         section = elf_nextscn(file, section))
        found = search_section(file, section, wanted);
    elf_end(file);
    close(descriptor);
    return found;
}

bool lk_caller_is_named(const void *address, const char *part)
{
    Dl_info info;
    struct link_map *object = NULL;
    return dladdr1(address, &info, (void **)&object, RTLD_DL_LINKMAP) &&
           search(object, (query){part, (uintptr_t)address - 1 - object->l_addr});
}

void *lk_function_named(const char *name)
{
    const struct link_map *program = _r_debug.r_map;
    const GElf_Addr found = search(program, (query){name, 0});
    return found ? (void *)(program->l_addr + found) : dlsym(RTLD_DEFAULT, name);
}
