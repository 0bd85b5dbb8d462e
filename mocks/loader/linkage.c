#include "linkage.h"

#include "audit/object.h"

bool lk_has_static_runtime(const char *path)
{
    lk_object_file file;
    if (!lk_object_file_open(&file, path, 0))
        return false;
    const lk_section symbols = lk_object_file_section(&file, SHT_SYMTAB);
    const bool found = lk_section_defines(&symbols, "__cudaRegisterFatBinary");
    lk_object_file_close(&file);
    return found;
}
