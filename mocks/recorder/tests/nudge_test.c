/* The rewriting of PTX by which parity finds what a label permits. */
#include "ptx/module.h"
#include "recorder/parity/nudge.h"

#include <lockstep/assert.h>
#include <lockstep/random.h>

#include <string.h>

static const char ptx[] = ".version 8.0\n.target sm_75\n.address_size 64\n"
                          ".file 1 \"mul.f32 a,b;.cu\"\n"
                          ".entry k(.param .u64 out)\n{\n"
                          ".reg .f32 %f<3>; .reg .f64 %d; .reg .u64 %a; .reg .pred %p;\n"
                          "ld.param.u64 %a, [out]; mov.f32 %f0, 0f3F800001; mov.pred %p, 0;\n"
                          "// mul.f32 %f1, %f0, %f0;\n"
                          "mul.rn.f32 %f1, %f0, %f0; /* mul.f32 %f1, %f0, %f0; */\n"
                          "@!%p mul.ftz.f32 %f1,\n %f0, %f0;\n"
                          "{ sin.approx.f32 %f1, %f1;lg2.approx.f32 %f2, %f1; }\n"
                          "cvt.f64.f32 %d, %f1; rcp.approx.ftz.f64 %d, %d;\n"
                          "@%p red.global.add.f64 [%a], %d; atom.add.f32 %f1, [%a+8], 0f3F800000;\n"
                          "ret;\n}\n";

static size_t count_of(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void only_free_results_move_and_the_text_stays_valid(void **state)
{
    (void)state;
    lk_text nudged = {0};
    lk_ptx_module *module = NULL;
    lk_nudge_ptx(ptx, &nudged);
    assert_int_equal(count_of(nudged.data, "\n"), count_of(ptx, "\n"));
    assert_int_equal(count_of(nudged.data, "[" LK_NUDGE_SEED "]"), 6);
    lk_assert_ok(lk_module_load(nudged.data, nudged.length, 90, &module, LK_ERR));
    lk_module_variable(module, 0)->address = 4096;
    lk_assert_ok(lk_module_check(module, LK_ERR));
    lk_module_destroy(module);
    lk_text_free(&nudged);
}

static void damaged_text_is_taken_to_its_end(void **state)
{
    (void)state;
    lk_random random = {1};
    for (int i = 0; i < 3000; i++) {
        char text[sizeof ptx];
        memcpy(text, ptx, sizeof ptx);
        for (int change = 0; change < 4; change++)
            text[lk_random_below(&random, sizeof ptx - 1)] =
                "\";,@/*{ \n"[lk_random_below(&random, 10)];
        lk_text nudged = {0};
        lk_nudge_ptx(text, &nudged);
        assert_int_equal(count_of(lk_text_string(&nudged), "ret"), count_of(text, "ret"));
        lk_text_free(&nudged);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_free_results_move_and_the_text_stays_valid),
        cmocka_unit_test(damaged_text_is_taken_to_its_end)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
