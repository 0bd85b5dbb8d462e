#include "places.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <internal/convert.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PLACES = 3 };

/* The innermost function at `address`, inlined or not; else the symbol that holds it. */
static const char *function_at(Dwfl_Module *module, Dwarf_Addr address)
{
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, &bias), *scopes = NULL;
    const int count = dwarf_getscopes(unit, address - bias, &scopes);
    const char *name = NULL;
    for (int i = 0; i < count && !name; i++) {
        Dwarf_Attribute found;
        if (dwarf_tag(&scopes[i]) == DW_TAG_inlined_subroutine)
            name = dwarf_formstring(dwarf_attr_integrate(&scopes[i], DW_AT_linkage_name, &found))
                       ?: dwarf_diename(&scopes[i]);
    }
    free(scopes);
    return name ? name : dwfl_module_addrname(module, address);
}

static void explain_address(lk_text *lines, Dwfl_Module *module, Dwarf_Addr address)
{
    const char *symbol = function_at(module, address);
    if (!symbol)
        return;
    char *plain = lk_demangle(symbol);
    lk_text_printf(lines, "\n    in %.200s", plain ? plain : symbol);
    free(plain);
    int line = 0;
    Dwfl_Line *row = dwfl_module_getsrc(module, address);
    const char *file = dwfl_lineinfo(row, NULL, &line, NULL, NULL, NULL);
    const char *folder = file && *file != '/' ? dwfl_line_comp_dir(row) : NULL;
    if (file && line > 0)
        lk_text_printf(lines, " at %s%s%s:%d", folder ? folder : "", folder ? "/" : "", file, line);
}

static void explain_in(lk_text *lines, const char *message, const char *program)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo};
    char marker[300];
    const int length = snprintf(marker, sizeof marker, " %.256s+0x", basename(program));
    const char *at = strstr(message, marker);
    Dwfl *files = at ? dwfl_begin(&callbacks) : NULL;
    if (!files)
        return;
    Dwfl_Module *module = dwfl_report_elf(files, program, program, -1, 0, false);
    Dwarf_Addr base = 0;
    dwfl_report_end(files, NULL, NULL);
    dwfl_module_info(module, NULL, &base, NULL, NULL, NULL, NULL, NULL);
    for (size_t i = 0; module && at && i < MOST_PLACES; i++, at = strstr(at + length, marker))
        explain_address(lines, module, base + strtoull(at + length, NULL, 16));
    dwfl_end(files);
}

void lk_explain_places(lk_text *lines, const char *message, const char *const *argv)
{
    const size_t before = lines->length;
    for (; *argv && lines->length == before; argv++)
        explain_in(lines, message, *argv);
}
