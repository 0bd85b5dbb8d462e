#include "operators.h"

#include <lockstep/assert.h>
#include <lockstep/random.h>

static void append(void *context, const char *kind, const char *text, const char *words)
{
    assert_true(*words);
    lk_text_printf(context, "%s: %s; ", kind, text);
}

static void each_instruction_has_these_mutants(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        unsigned use;
        const char *mutants;
    } cases[] = {
        {"add.rn.f32 %f1, %f2, 0f3F000000", 0,
         "operator: sub.rn.f32 %f1, %f2, 0f3F000000; constant: add.rn.f32 %f1, %f2, 0f3F800000; "},
        {"fma.rz.f64 %d1,%d2,%d3,%d4", 0, "operator: mul.rn.f64 %d1, %d2, %d3; "},
        {"mul.lo.s32 %r1, %r2, -1", 0,
         "operator: add.s32 %r1, %r2, -1; constant: mul.lo.s32 %r1, %r2, 0; "},
        {"shr.s64 %q1, %q2, %r1", 0, "operator: shl.b64 %q1, %q2, %r1; "},
        {"not.pred %p1, %p2", 0, "operator: mov.pred %p1, %p2; "},
        {"setp.ltu.f32 %p1, %f1, %f2", 0,
         "comparison: setp.leu.f32 %p1, %f1, %f2; comparison: setp.geu.f32 %p1, %f1, %f2; "},
        {"setp.ne.and.s32 %p1|%p2, %r1, %r2, %p3", 0,
         "comparison: setp.eq.and.s32 %p1|%p2, %r1, %r2, %p3; "},
        {"ld.global.nc.v2.f64 {%d1, %d2}, [%q1+-48]", 0,
         "index: ld.global.nc.v2.f64 {%d1, %d2}, [%q1+-32]; "},
        {"st.volatile.shared.u8 [tile], %h1", 0,
         "index: st.volatile.shared.u8 [tile+1], %h1; store: nanosleep.u32 0; "},
        {"atom.global.add.f32 %f1, [%q1], %f2", 0,
         "index: atom.global.add.f32 %f1, [%q1+4], %f2; store: mov.b32 %f1, 0; "},
        {"mov.u32 %r1, %ctaid.y", 0, "index: mov.u32 %r1, 0; "},
        {"mov.b32 %r1, 0", 0, "constant: mov.b32 %r1, 1; "},
        {"mov.b32 %r1, 0", LK_USED_AS_STORED, "constant: mov.b32 %r1, 1065353216; "},
        {"mov.u64 %q1, 4607182418800017408", 0, "constant: mov.u64 %q1, 4611686018427387904; "},
        {"bar.sync 0", 0, "barrier: nanosleep.u32 0; "},
        {"add.s64 %q1, %q2, %q3", 0, "operator: sub.s64 %q1, %q2, %q3; "},
        {"add.s64 %q1, %q2, %q3", LK_USED_AS_ADDRESS, ""},
        {"st.param.b32 [result+0], 1", 0, ""},
        {"bra $L__BB0_2", 0, ""}};
    for (size_t i = 0; i < LK_COUNT(cases); i++) {
        lk_text found = {0};
        lk_mutate_instruction(cases[i].text, cases[i].use, append, &found);
        assert_string_equal(lk_text_string(&found), cases[i].mutants);
        lk_text_free(&found);
    }
}

static void only_arithmetic_on_pointers_is_an_address(void **state)
{
    (void)state;
    static const char *const texts[] = {"add.s64 %index, %i, 1", "shl.b64 %bytes, %index, 3",
                                        "add.s64 %at, %base, %bytes",
                                        "st.global.v2.u32 [%at+8], {%low, %high}"};
    lk_effects effects = {0};
    for (size_t i = 0; i < LK_COUNT(texts); i++)
        LK_PUSH(effects.instructions, (lk_listed_instruction){.key = 1, .text = texts[i]});
    lk_table uses = lk_register_uses(&effects);
    assert_int_equal(lk_register_use(&uses, 1, "%bytes, %index"), LK_USED_AS_ADDRESS);
    assert_int_equal(lk_register_use(&uses, 1, "%high"), LK_USED_AS_STORED);
    assert_int_equal(lk_register_use(&uses, 1, "%index"), 0);
    assert_int_equal(lk_register_use(&uses, 2, "%bytes"), 0);
    lk_table_clear(&uses);
    lk_effects_free(&effects);
}

static void must_differ(void *original, const char *kind, const char *text, const char *words)
{
    assert_true(*kind && *words);
    assert_string_not_equal(text, original);
}

static void no_text_gives_a_mutant_that_equals_it(void **state)
{
    (void)state;
    static const char *const names[] = {"add", "mad", "selp", "setp", "mov",
                                        "ld",  "st",  "atom", "shr",  ""};
    static const char *const pieces[] = {
        ".f32", ".s32", ".b64", ".lt", ".v",       ".lo",   " ",
        ", ",   "%r1",  "[",    "]",   "{",        "}",     "+",
        "-",    "0",    "0f",   "0d",  "7F800000", "%tid.", "99999999999999999999"};
    lk_random random = {20};
    for (int round = 0; round < 20000; round++) {
        lk_text text = {0};
        lk_text_printf(&text, "%s.", names[lk_random_below(&random, LK_COUNT(names))]);
        for (uint64_t count = lk_random_below(&random, 14); count > 0; count--)
            lk_text_printf(&text, "%s", pieces[lk_random_below(&random, LK_COUNT(pieces))]);
        lk_mutate_instruction(text.data, 0, must_differ, text.data);
        lk_text_free(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_instruction_has_these_mutants),
                                       cmocka_unit_test(only_arithmetic_on_pointers_is_an_address),
                                       cmocka_unit_test(no_text_gives_a_mutant_that_equals_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
