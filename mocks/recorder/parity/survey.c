#include "recorder/parity/survey.h"

#include "ptx/code.h"
#include "recorder/report.h"

#include <internal/convert.h>

static void note_type(lk_survey *survey, unsigned type)
{
    survey->has_half |= type >= TYPE_F16 && type <= TYPE_BF16X2;
    survey->has_float |= type == TYPE_F32 || type == TYPE_F32X2;
    survey->has_double |= type == TYPE_F64;
}

static void note_ops(lk_survey *survey, const lk_ptx_module *module, const lk_op *ops, size_t count)
{
    static const char *const of_textures[] = {"tex.",  "tld4.", "txq.",  "suld.",
                                              "sust.", "suq.",  "sured."};
    for (size_t i = 0; i < count; i++) {
        const lk_op *op = &ops[i];
        note_type(survey, op->type);
        note_type(survey, op->source_type);
        survey->reads_machine |=
            op->kind == OP_ACTIVE_MASK ||
            (op->kind == OP_SPECIAL &&
             (op->offset == SPECIAL_WARP || op->offset == SPECIAL_SM ||
              op->offset == SPECIAL_CLOCK || op->offset == SPECIAL_CLOCK_HIGH));
        const char *text = lk_module_site(module, op->site)->text;
        for (size_t name = 0; text && name < LK_COUNT(of_textures); name++)
            survey->uses_textures |= lk_starts_with(text, of_textures[name]);
    }
}

lk_survey lk_survey_kernel(const lk_ptx_kernel *kernel)
{
    lk_survey survey = {0};
    LK_LIST(const lk_ptx_function *) reached = {0};
    lk_table seen = {0};
    LK_PUSH(reached, kernel);
    for (size_t i = 0; i < reached.count; i++) {
        const lk_code *code = &reached.items[i]->code;
        note_ops(&survey, kernel->module, code->ops, code->op_count);
        note_ops(&survey, kernel->module, code->hoisted, code->hoisted_count);
        for (size_t call = 0; call < code->call_count; call++)
            if (code->calls[call].callee && !(*lk_slot_of(&seen, code->calls[call].callee))++)
                LK_PUSH(reached, code->calls[call].callee);
    }
    LK_LIST_FREE(reached);
    lk_table_clear(&seen);
    return survey;
}
