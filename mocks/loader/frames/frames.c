#include "loader/frames.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdbool.h>
#include <stdlib.h>

struct lk_frame_file {
    Dwfl *dwfl;
    Dwfl_Module *module;
    Dwarf_Addr base;
};

static void close_file(lk_frame_file *file)
{
    dwfl_end(file->dwfl);
    free(file);
}

static lk_frame_file *open_file(const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo};
    lk_frame_file *file = calloc(1, sizeof *file);
    if (!file)
        return NULL;
    file->dwfl = dwfl_begin(&callbacks);
    file->module = file->dwfl ? dwfl_report_elf(file->dwfl, path, path, -1, 0, false) : NULL;
    if (!file->module) {
        close_file(file);
        return NULL;
    }
    dwfl_report_end(file->dwfl, NULL, NULL);
    dwfl_module_info(file->module, NULL, &file->base, NULL, NULL, NULL, NULL, NULL);
    return file;
}

/* The index of units by address is optional, and some compilers write none or only a part. */
static Dwarf_Die *unit_at(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);
    if (unit && dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));)
        if (dwarf_haspc(unit, address - *bias) > 0)
            break;
    return unit;
}

static const char *text_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute found;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &found));
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute found;
    Dwarf_Word number = 0;
    (void)dwarf_formudata(dwarf_attr(entry, name, &found), &number);
    return number;
}

static lk_frame place(Dwarf_Die *unit, const char *source, Dwarf_Word line)
{
    if (!source || !line)
        return (lk_frame){0};
    return (lk_frame){NULL, *source == '/' ? NULL : text_of(unit, DW_AT_comp_dir), source,
                      (unsigned)line};
}

/* Each inlined function gets its name, and tells where the next one called it. */
static size_t add_inlined(Dwarf_Die *unit, Dwarf_Addr address, lk_frame *frames, size_t room)
{
    Dwarf_Die *innermost = NULL, *scopes = NULL;
    Dwarf_Files *files = NULL;
    size_t count = 0;
    const int depth = dwarf_getscopes(unit, address, &innermost) > 0
                          ? dwarf_getscopes_die(innermost, &scopes)
                          : 0;
    (void)dwarf_getsrcfiles(unit, &files, NULL);
    for (int i = 0; i < depth && dwarf_tag(&scopes[i]) != DW_TAG_subprogram; i++) {
        if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
            continue;
        frames[count].symbol =
            text_of(&scopes[i], DW_AT_linkage_name) ?: text_of(&scopes[i], DW_AT_name);
        count += count + 1 < room;
        frames[count] =
            place(unit, dwarf_filesrc(files, number_of(&scopes[i], DW_AT_call_file), NULL, NULL),
                  number_of(&scopes[i], DW_AT_call_line));
    }
    free(innermost);
    free(scopes);
    return count;
}

static size_t frames_at(const lk_frame_file *file, uint64_t offset, lk_frame *frames, size_t room)
{
    const Dwarf_Addr address = file->base + offset;
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = unit_at(file->module, address, &bias);
    size_t inlined = 0;
    frames[0] = (lk_frame){0};
    if (unit) {
        int line = 0;
        Dwarf_Line *row = dwarf_getsrc_die(unit, address - bias);
        (void)dwarf_lineno(row, &line);
        frames[0] = place(unit, dwarf_linesrc(row, NULL, NULL), (Dwarf_Word)line);
        inlined = add_inlined(unit, address - bias, frames, room);
    }
    frames[inlined].symbol = dwfl_module_addrname(file->module, address);
    return inlined + 1;
}

__attribute__((visibility("default")))
const lk_frame_reader lockstep_frame_reader = {open_file, close_file, frames_at};
