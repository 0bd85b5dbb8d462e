/* This runs for every library of every process, where libelf would cost more than all else. */
#include "object.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

static const void *part(const lk_object_file *file, size_t offset, size_t bytes)
{
    return offset <= file->size && bytes <= file->size - offset ? file->bytes + offset : NULL;
}

bool lk_object_file_open(lk_object_file *file, const char *path, ElfW(Addr) bias)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    struct stat about;
    void *bytes = MAP_FAILED;
    if (fstat(descriptor, &about) == 0 && (size_t)about.st_size > sizeof(ElfW(Ehdr)))
        bytes = mmap(NULL, (size_t)about.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (bytes == MAP_FAILED)
        return false;
    *file = (lk_object_file){.bytes = bytes, .size = (size_t)about.st_size, .bias = bias};
    return true;
}

static void restore_rights(lk_object_file *file)
{
    const ElfW(Phdr) *segment = file->writable.segment;
    if (!segment)
        return;
    const int rights = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                       (segment->p_flags & PF_X ? PROT_EXEC : 0);
    /* NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec): the rights that it had */
    (void)mprotect((void *)file->writable.begin, file->writable.end - file->writable.begin, rights);
    file->writable.segment = NULL;
}

/* A runtime takes hundreds of patches, and a change of rights costs far more than each. */
static bool make_writable(lk_object_file *file, const ElfW(Phdr) * segment, ElfW(Addr) loaded,
                          size_t count)
{
    const ElfW(Addr) mask = (ElfW(Addr))getpagesize() - 1;
    ElfW(Addr) begin = loaded & ~mask, end = (loaded + count + mask) & ~mask;
    if (segment != file->writable.segment) {
        restore_rights(file);
    } else {
        begin = MIN(begin, file->writable.begin);
        end = MAX(end, file->writable.end);
        if (begin == file->writable.begin && end == file->writable.end)
            return true;
    }
    file->writable = (__typeof__(file->writable)){segment, begin, end};
    if (mprotect((void *)begin, end - begin, PROT_READ | PROT_WRITE) == 0)
        return true;
    restore_rights(file);
    return false;
}

void lk_object_file_close(lk_object_file *file)
{
    restore_rights(file);
    munmap((void *)file->bytes, file->size);
}

lk_section lk_object_file_section(const lk_object_file *file, unsigned type)
{
    const ElfW(Ehdr) *header = (const void *)file->bytes;
    const ElfW(Shdr) *all = part(file, header->e_shoff, header->e_shnum * sizeof *all);
    for (size_t i = 0; all && i < header->e_shnum; i++) {
        if (all[i].sh_type != type || all[i].sh_link >= header->e_shnum)
            continue;
        const ElfW(Shdr) *names = &all[all[i].sh_link];
        const lk_section found = {.entries = part(file, all[i].sh_offset, all[i].sh_size),
                                  .count = all[i].sh_entsize ? all[i].sh_size / all[i].sh_entsize
                                                             : all[i].sh_info,
                                  .bytes = all[i].sh_size,
                                  .address = all[i].sh_addr,
                                  .strings = part(file, names->sh_offset, names->sh_size),
                                  .string_bytes = names->sh_size};
        if (found.entries && found.strings)
            return found;
    }
    return (lk_section){0};
}

const char *lk_section_string(const lk_section *section, size_t offset)
{
    return offset < section->string_bytes && !section->strings[section->string_bytes - 1]
               ? section->strings + offset
               : "";
}

size_t lk_section_defines(const lk_section *symbols, const char *name)
{
    const ElfW(Sym) *symbol = symbols->entries;
    for (size_t i = 0; i < symbols->count; i++)
        if (symbol[i].st_shndx != SHN_UNDEF &&
            strcmp(lk_section_string(symbols, symbol[i].st_name), name) == 0)
            return i;
    return 0;
}

void lk_object_file_patch(lk_object_file *file, ElfW(Addr) address, const void *bytes, size_t count)
{
    const ElfW(Ehdr) *header = (const void *)file->bytes;
    const ElfW(Phdr) *segment = part(file, header->e_phoff, header->e_phnum * sizeof *segment);
    for (size_t i = 0; segment && i < header->e_phnum; i++, segment++) {
        if (segment->p_type != PT_LOAD || address < segment->p_vaddr ||
            address + count > segment->p_vaddr + segment->p_filesz)
            continue;
        const void *original = part(file, segment->p_offset + address - segment->p_vaddr, count);
        char *loaded = (char *)(file->bias + address);
        if (original && memcmp(original, loaded, count) == 0 &&
            make_writable(file, segment, file->bias + address, count))
            memcpy(loaded, bytes, count);
    }
}
