/* What chooses the instruction of a mutant. */
#include "ptx/alter.h"
#include "ptx/read/reader.h"
#include "rig.h"

#include <string.h>

#define KERNEL(file, place, line, constant)                                                        \
    ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry k()\n{\n"                      \
    ".local .b8 __local_depot" place "[4];\n.reg .b32 %r<2>;\n.loc 1 " line " 0\n"                 \
    "bra $L__BB" place "_1;\n$L__BB" place "_1:\n.loc 1 " line " 3\n"                              \
    "mov.u32 %r1, " constant ";\nret;\n}\n.file 1 \"" file "\"\n"

static lk_alteration choose_move(const char *ptx)
{
    lk_ptx_module *module = NULL;
    assert_int_equal(lk_module_load(ptx, strlen(ptx), 90, &module, NULL), LK_OK);
    const lk_ptx_function *kernel = module->functions[0];
    const lk_alteration change = {
        "k", NULL, lk_function_key(kernel),
        lk_tokens_between(kernel->header, strstr(kernel->header, "mov.u32")), "mov.u32 %r1, 8"};
    lk_module_destroy(module);
    return change;
}

static void a_mutant_holds_while_its_kernel_only_moves(void **state)
{
    (void)state;
    const lk_alteration change = choose_move(KERNEL("/a/k.cu", "0", "9", "7"));
    lk_text moved = {0}, altered = {0};
    lk_text_printf(&moved, "%s", KERNEL("/b/k.cu", "12", "100", "7"));
    assert_int_equal(lk_ptx_alter(&moved, &change, 90, &altered, NULL), LK_OK);
    assert_string_equal(lk_text_string(&altered), KERNEL("/b/k.cu", "12", "100", "8"));
    assert_true(choose_move(KERNEL("/a/k.cu", "0", "9", "6")).key != change.key);
    assert_true(choose_move(KERNEL("/a/m.cu", "0", "9", "7")).key != change.key);
    lk_text_free(&moved);
    lk_text_free(&altered);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mutant_holds_while_its_kernel_only_moves)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
