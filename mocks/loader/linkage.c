#include "linkage.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_DYNAMIC_ENTRIES = 4096 };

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

static bool read_item(int file, uint64_t table, size_t index, void *item, size_t size)
{
    return pread(file, item, size, (off_t)(table + index * size)) == (ssize_t)size;
}

/* A longer string is cut short, and one that cannot be read is empty. */
static void read_string(int file, const Elf64_Shdr *strings, uint64_t at, char *text, size_t size)
{
    const ssize_t count = pread(file, text, size - 1, (off_t)(strings->sh_offset + at));
    text[count > 0 ? count : 0] = '\0';
}

static void read_dynamic_section(int file, const Elf64_Shdr *dynamic, const Elf64_Shdr *strings,
                                 lk_linkage *linkage)
{
    bool rpath = false, runpath = false;
    Elf64_Dyn entry;
    for (size_t i = 0; i < MOST_DYNAMIC_ENTRIES &&
                       read_item(file, dynamic->sh_offset, i, &entry, sizeof entry) && entry.d_tag;
         i++) {
        rpath |= entry.d_tag == DT_RPATH;
        runpath |= entry.d_tag == DT_RUNPATH;
        if (entry.d_tag != DT_NEEDED)
            continue;
        char name[sizeof linkage->runtime];
        read_string(file, strings, entry.d_un.d_val, name, sizeof name);
        if (strncmp(name, "libcudart.so", strlen("libcudart.so")) == 0)
            memcpy(linkage->runtime, name, sizeof name);
    }
    linkage->has_rpath = rpath && !runpath;
}

static void read_sections(int file, lk_linkage *linkage)
{
    Elf64_Ehdr header;
    Elf64_Shdr names, section, strings;
    if (!read_item(file, 0, 0, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        !read_item(file, header.e_shoff, header.e_shstrndx, &names, sizeof names))
        return;
    for (size_t i = 0;
         i < header.e_shnum && read_item(file, header.e_shoff, i, &section, sizeof section); i++) {
        char name[32];
        read_string(file, &names, section.sh_name, name, sizeof name);
        if (strcmp(name, ".text") == 0)
            linkage->base = section.sh_addr - section.sh_offset;
        linkage->has_kernels |= strcmp(name, ".nvFatBinSegment") == 0;
        if (section.sh_type == SHT_DYNAMIC &&
            read_item(file, header.e_shoff, section.sh_link, &strings, sizeof strings))
            read_dynamic_section(file, &section, &strings, linkage);
    }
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
