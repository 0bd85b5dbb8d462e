#include "linkage.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Opening a pipe or a device could disturb the program that is given its name. */
static bool is_executable(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) && access(path, X_OK) == 0;
}

static bool find_program(const char *program, lk_path *path)
{
    if (strchr(program, '/'))
        return lk_path_format(path, NULL, "%s", program) == LK_OK && is_executable(program);
    for (const char *folders = getenv("PATH"); folders && *folders;) {
        const int length = (int)strcspn(folders, ":");
        if (lk_path_format(path, NULL, "%.*s/%s", length, folders, program) == LK_OK &&
            is_executable(path->text))
            return true;
        folders += length + (folders[length] == ':');
    }
    return false;
}

static void read_dynamic_section(Elf *elf, Elf_Data *entries, size_t strings, lk_linkage *linkage)
{
    bool rpath = false, runpath = false;
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(entries, i, &entry) && entry.d_tag; i++) {
        rpath |= entry.d_tag == DT_RPATH;
        runpath |= entry.d_tag == DT_RUNPATH;
        const char *name = elf_strptr(elf, strings, entry.d_un.d_val);
        if (entry.d_tag == DT_NEEDED && name && strstr(name, "libcudart.so") == name)
            (void)snprintf(linkage->runtime, sizeof linkage->runtime, "%s", name);
    }
    linkage->has_rpath = rpath && !runpath;
}

static void read_sections(int file, lk_linkage *linkage)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    size_t names = 0;
    GElf_Shdr header;
    (void)elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        const char *name = elf_strptr(elf, names, header.sh_name);
        linkage->has_kernels |= name && strcmp(name, ".nvFatBinSegment") == 0;
        if (header.sh_type == SHT_DYNAMIC)
            read_dynamic_section(elf, elf_getdata(section, NULL), header.sh_link, linkage);
    }
    elf_end(elf);
}

lk_linkage lk_linkage_of(const char *program)
{
    lk_linkage linkage = {0};
    const int file =
        find_program(program, &linkage.path) ? open(linkage.path.text, O_RDONLY | O_CLOEXEC) : -1;
    if (file >= 0) {
        read_sections(file, &linkage);
        close(file);
    }
    return linkage;
}
