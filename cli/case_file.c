#include "case_file.h"

#include <lockstep/text.h>

lk_status lk_solver_of_case(const char *path, const lk_solver **out, lk_error *err)
{
    const lk_solver *readers[32] = {0};
    lk_text names = {0};
    int count = 0, usual = 0;
    for (const lk_solver *const *each = lk_solvers; *each; each++) {
        if (!(*each)->read_case)
            continue;
        lk_text_printf(&names, "%s%s", count ? ", " : "", (*each)->name);
        usual = (*each)->is_default ? count : usual;
        readers[count++] = *each;
    }
    lk_json_file file;
    *out = readers[lk_json_choice(lk_json_get(lk_json_open(&file, path), "solver"),
                                  lk_text_string(&names), usual)];
    lk_text_free(&names);
    return lk_json_close(&file, err);
}
