/* From patterns to PTX. */
#include "patterns.h"
#include "values.h"

#include <string.h>

static const char source_names[MOST_SOURCES] = {'a', 'b', 'c', 'e'};

static size_t choices_in(const char *bracket)
{
    size_t count = 1;
    for (; *bracket != '>'; bracket++)
        count += *bracket == ',';
    return count;
}

static size_t forms_in(const char *text)
{
    const char *bracket = strchr(text, '<');
    return bracket ? choices_in(bracket) * forms_in(bracket + 1) : 1;
}

size_t form_count(const pattern *forms)
{
    return forms_in(forms->mnemonics);
}

mnemonic form_at(const pattern *forms, size_t index)
{
    mnemonic form = {""};
    for (const char *at = forms->mnemonics; *at;) {
        const char *piece = at;
        if (*at == '<') {
            for (size_t skipped = index / forms_in(at + 1) % choices_in(at); skipped > 0; skipped--)
                piece = strchr(piece + 1, ',');
            piece++;
        }
        const size_t length = strcspn(piece, "<,>");
        strncat(form.text, piece, length);
        at = *at == '<' ? strchr(at, '>') + 1 : at + length;
    }
    return form;
}

static value_kind kind_for(char letter, const char *form)
{
    switch (letter) {
    case 't':
        return value_kind_of(form, 0);
    case 's':
        return value_kind_of(form, 1);
    case 'w':
        return value_kind_of(form, 0) == VALUE_16 ? VALUE_32 : VALUE_64;
    case 'h':
        return VALUE_16;
    case 'u':
        return VALUE_32;
    case 'q':
        return VALUE_64;
    case 'n':
        return VALUE_COUNT;
    default:
        return VALUE_PREDICATE;
    }
}

static void write_source(lk_text *ptx, char name, value_kind kind, size_t column)
{
    const size_t offset = column * sizeof(uint64_t);
    if (kind == VALUE_PREDICATE)
        lk_text_printf(
            ptx, ".reg .pred %%%c; ld.global.b32 %%u0, [%%in+%zu]; setp.ne.b32 %%%c, %%u0, 0;\n",
            name, offset, name);
    else
        lk_text_printf(ptx, ".reg .b%u %%%c; ld.global.b%u %%%c, [%%in+%zu];\n", value_bits(kind),
                       name, value_bits(kind), name, offset);
}

static void write_code(lk_text *ptx, const char *code, const char *form)
{
    for (; *code; code++) {
        if (*code == '$')
            lk_text_printf(ptx, "%s", form);
        else if (*code == '#')
            lk_text_printf(ptx, "%u", value_bits(value_kind_of(form, 0)));
        else
            lk_text_append(ptx, code, 1);
    }
}

static void write_form(lk_text *ptx, const pattern *forms, const char *form, size_t answer_offset)
{
    static const char *const plain[MOST_SOURCES + 1] = {
        "", "$ %d, %a;", "$ %d, %a, %b;", "$ %d, %a, %b, %c;", "$ %d, %a, %b, %c, %e;"};
    const unsigned sources = (unsigned)strnlen(forms->operands + 1, MOST_SOURCES);
    const unsigned bits = value_bits(kind_for(forms->operands[0], form));
    if (bits == 1)
        lk_text_printf(ptx, "{ .reg .pred %%d;\n");
    else
        lk_text_printf(ptx, "{ .reg .b%u %%d;\n", bits);
    for (unsigned i = 0; i < sources && i < MOST_SOURCES; i++) {
        const value_kind kind = kind_for(forms->operands[1 + i], form);
        write_source(ptx, source_names[i], kind, table_column(kind, sources, i));
    }
    write_code(ptx, forms->code ? forms->code : plain[sources], form);
    if (bits == 1)
        lk_text_printf(ptx, "\nselp.b64 %%q0, 1, 0, %%d;");
    else
        lk_text_printf(ptx, "\ncvt.u64.u%u %%q0, %%d;", bits);
    lk_text_printf(ptx, " st.global.b64 [%%out+%zu], %%q0; }\n", answer_offset);
}

static const char prologue[] =
    "(.param .u64 table, .param .u64 answers, .param .u64 spare)\n"
    "{ .reg .b16 %h<4>; .reg .b32 %u<4>, %shared; .reg .pred %p<2>;\n"
    ".reg .b64 %q<4>, %in, %out, %global, %local;\n"
    ".shared .align 16 .b8 block_bytes[2048]; .local .align 16 .b8 thread_bytes[16];\n"
    "mov.u32 %u0, %tid.x; mov.u32 %u1, %ctaid.x; mad.lo.u32 %u1, %u1, 128, %u0;\n"
    "ld.param.u64 %in, [table]; mad.wide.u32 %in, %u1, 8, %in;\n"
    "ld.param.u64 %out, [answers]; mad.wide.u32 %out, %u1, 8, %out;\n"
    "ld.param.u64 %global, [spare]; mad.wide.u32 %global, %u1, 16, %global;\n"
    "mov.u32 %shared, block_bytes; mad.lo.u32 %shared, %u0, 16, %shared;\n"
    "mov.u64 %local, thread_bytes;\n";

void write_module(const family *measured, lk_text *ptx)
{
    lk_text_printf(ptx, ".version 8.4\n.target sm_90\n.address_size 64\n");
    for (const pattern *forms = measured->patterns; forms->mnemonics; forms++) {
        lk_text_printf(ptx, ".visible .entry pattern_%td%s", forms - measured->patterns, prologue);
        for (size_t i = 0; i < form_count(forms); i++)
            write_form(ptx, forms, form_at(forms, i).text, i * measured->cases * sizeof(uint64_t));
        lk_text_printf(ptx, "ret; }\n");
    }
}
