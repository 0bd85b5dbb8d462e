#include "frameworks/symbols.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

static bool is_named(Elf *file, Elf_Scn *section, GElf_Addr address, const char *part)
{
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) ||
        (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
        return false;
    Elf_Data *symbols = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = address - symbol.st_value < symbol.st_size
                               ? elf_strptr(file, header.sh_link, symbol.st_name)
                               : NULL;
        if (name && strstr(name, part))
            return true;
    }
    return false;
}

bool lk_caller_is_named(const void *address, const char *part)
{
    Dl_info info;
    struct link_map *object = NULL;
    if (!dladdr1(address, &info, (void **)&object, RTLD_DL_LINKMAP))
        return false;
    const int descriptor =
        open(object->l_name[0] ? object->l_name : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    elf_version(EV_CURRENT);
    Elf *file = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    bool found = false;
    for (Elf_Scn *section = elf_nextscn(file, NULL); section && !found;
         section = elf_nextscn(file, section))
        found = is_named(file, section, (uintptr_t)address - 1 - object->l_addr, part);
    elf_end(file);
    close(descriptor);
    return found;
}
