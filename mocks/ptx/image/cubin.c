#include "ptx/image/cubin.h"

#include "ptx/image/source_lines.h"

#include <internal/convert.h>
#include <stdlib.h>

Elf *lk_elf_open(lk_bytes file)
{
    elf_version(EV_CURRENT);
    return elf_memory((char *)file.data, file.size);
}

static const char *section_name(Elf *elf, Elf_Scn *section)
{
    size_t names = 0;
    GElf_Shdr header;
    const char *name = elf_getshdrstrndx(elf, &names) == 0 && gelf_getshdr(section, &header)
                           ? elf_strptr(elf, names, header.sh_name)
                           : NULL;
    return name ? name : "";
}

Elf_Scn *lk_elf_next_section(Elf *elf, Elf_Scn *section, const char *start, lk_bytes *bytes)
{
    do
        section = elf_nextscn(elf, section);
    while (section && !lk_starts_with(section_name(elf, section), start));
    const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    *bytes = data && data->d_buf ? (lk_bytes){data->d_buf, data->d_size} : (lk_bytes){0};
    return section;
}

lk_status lk_cubin_target_of(Elf *cubin, lk_cubin_target *target, lk_error *err)
{
    enum { FIRST_ABI_WITH_NOTES = 8, SOURCE_IN_NOTE = 26 };
    size_t names = 0;
    GElf_Ehdr header;
    if (!gelf_getehdr(cubin, &header) || elf_getshdrstrndx(cubin, &names) != 0 ||
        !elf_strptr(cubin, names, 0))
        return lk_image_damaged(err, "a cubin's section table lies outside it");
    if (header.e_ident[EI_ABIVERSION] < FIRST_ABI_WITH_NOTES) {
        *target = (lk_cubin_target){header.e_flags & 0xff, header.e_flags >> 16 & 0xff};
        return LK_OK;
    }
    lk_bytes note;
    uint16_t source = 0;
    lk_elf_next_section(cubin, NULL, ".note.nv.cu", &note);
    (void)lk_bytes_take(note, SOURCE_IN_NOTE, &source, sizeof source);
    *target = (lk_cubin_target){header.e_flags >> 8 & 0xff, source};
    return LK_OK;
}

lk_status lk_cubin_read_ptx(Elf *cubin, lk_text *ptx, lk_error *err)
{
    lk_bytes text, ptx_table, source_table;
    lk_source_lines lines;
    lk_elf_next_section(cubin, NULL, ".nv_debug_line_sass", &ptx_table);
    lk_elf_next_section(cubin, NULL, ".debug_line", &source_table);
    lk_source_lines_read(&lines, ptx_table, source_table);
    bool sound = true;
    for (Elf_Scn *section = NULL;
         sound && (section = lk_elf_next_section(cubin, section, ".nv_debug_ptx_txt", &text));) {
        sound = text.data;
        lk_text_append(ptx, "\n", ptx->length ? 1 : 0);
        if (sound)
            lk_source_lines_restore(&lines, section_name(cubin, section), text, ptx);
    }
    lk_source_lines_free(&lines);
    if (!sound)
        return lk_image_damaged(err, "a cubin's PTX section lies outside it");
    return ptx->failed ? lk_image_out_of_memory(err) : LK_OK;
}

lk_status lk_cubin_read_registers(Elf *cubin, lk_table *registers, lk_error *err)
{
    enum { FORMAT_SIZED = 4, ATTRIBUTE_STACK = 0x12, ATTRIBUTE_REGISTERS = 0x2f };
    lk_bytes info, unused;
    GElf_Shdr header;
    Elf_Scn *symbols = lk_elf_next_section(cubin, NULL, ".symtab", &unused), *section = NULL;
    if (!gelf_getshdr(symbols, &header))
        return LK_OK;
    do
        section = lk_elf_next_section(cubin, section, ".nv.info", &info);
    while (section && strcmp(section_name(cubin, section), ".nv.info") != 0);

    struct {
        uint8_t format, attribute;
        uint16_t size;
    } record;
    for (size_t at = 0; lk_bytes_take(info, at, &record, sizeof record);
         at += sizeof record + (record.format == FORMAT_SIZED ? record.size : 0U)) {
        struct {
            int32_t symbol;
            uint32_t count;
        } stated;
        GElf_Sym symbol;
        if (record.format != FORMAT_SIZED ||
            (record.attribute != ATTRIBUTE_REGISTERS && record.attribute != ATTRIBUTE_STACK) ||
            !lk_bytes_take(info, at + sizeof record, &stated, sizeof stated) ||
            !gelf_getsym(elf_getdata(symbols, NULL), stated.symbol, &symbol))
            continue;
        const char *name = elf_strptr(cubin, header.sh_link, symbol.st_name) ?: "";
        lk_table_entry *entry = lk_table_add(registers, name, strlen(name));
        if (!entry)
            return lk_image_out_of_memory(err);
        if (record.attribute == ATTRIBUTE_REGISTERS)
            entry->value = (entry->value & LK_CUBIN_HAS_STACK) | stated.count;
        else if (stated.count)
            entry->value |= LK_CUBIN_HAS_STACK;
    }
    return LK_OK;
}

lk_status lk_read_register_limit(lk_bytes options, lk_table *registers, lk_error *err)
{
    const size_t length = strlen(LK_REGISTER_LIMIT);
    const unsigned char *at = memmem(options.data, options.size, LK_REGISTER_LIMIT, length);
    lk_table_entry *limit = at ? lk_table_add(registers, LK_REGISTER_LIMIT, length) : NULL;
    if (!limit)
        return at ? lk_image_out_of_memory(err) : LK_OK;
    char number[8] = "";
    const size_t rest = options.size - (size_t)(at - options.data) - length;
    memcpy(number, at + length, rest < sizeof number ? rest : sizeof number - 1);
    limit->value = strtoul(number + strspn(number, "= "), NULL, 10);
    return LK_OK;
}
