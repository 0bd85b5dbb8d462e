#include "linkage.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

static bool defines(Elf *elf, Elf_Data *symbols, size_t strings, const char *wanted)
{
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(elf, strings, symbol.st_name);
        if (symbol.st_shndx != SHN_UNDEF && name && strcmp(name, wanted) == 0)
            return true;
    }
    return false;
}

bool lk_has_static_runtime(const char *path)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    bool found = false;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);)
        if (header.sh_type == SHT_SYMTAB)
            found =
                defines(elf, elf_getdata(section, NULL), header.sh_link, "__cudaRegisterFatBinary");
    elf_end(elf);
    close(file);
    return found;
}
