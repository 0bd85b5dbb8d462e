#include "control/short_name.h"

#include <lockstep/assert.h>
#include <string.h>

static void assert_short_name(const char *symbol, const char *wanted)
{
    lk_text name = {0};
    lk_short_name(&name, symbol);
    assert_string_equal(lk_text_string(&name), wanted);
    lk_text_free(&name);
}

static void a_name_loses_its_parameters_result_and_tags(void **state)
{
    (void)state;
    assert_short_name("plain_c", "plain_c");
    assert_short_name("_Z5scaleIfEvPT_i", "scale<float>");
    assert_short_name("_ZNK4Grid4stepEv", "Grid::step");
    assert_short_name("_ZZ4mainENKUliE_clEi", "main::{lambda(int)#1}::operator()");
    assert_short_name("_ZN8__main__4haloB2v1B6cw51cXEi", "__main__::halo");
    assert_short_name("__nv_static_21__84156bad_4_a_cu_main__Z2skPf", "sk");
}

/* lib::launch<Kokkos::Impl::Reduce<Layer0<Layer1<...<int>...>>>> */
static void nest(lk_text *symbol, int depth)
{
    lk_text_printf(symbol, "_ZN3lib6launchIN6Kokkos4Impl6ReduceI");
    for (int i = 0; i < depth; i++)
        lk_text_printf(symbol, "29A_layer_with_a_long_name_%04dI", i);
    lk_text_printf(symbol, "i");
    for (int i = 0; i < depth; i++)
        lk_text_printf(symbol, "E");
    lk_text_printf(symbol, "EEEEvv");
}

static void a_long_name_loses_whole_arguments(void **state)
{
    (void)state;
    lk_text deep = {0}, endless = {0};
    nest(&deep, 8);
    assert_short_name(deep.data,
                      "lib::launch<Reduce<A_layer_with_a_long_name_0000<"
                      "A_layer_with_a_long_name_0001<A_layer_with_a_long_name_0002<...>>>>>");
    nest(&endless, 4000);
    assert_short_name(endless.data, "lib::launch<Reduce<...>, ...>");
    lk_text_free(&deep);
    lk_text_free(&endless);
}

static void a_damaged_symbol_still_gives_a_name(void **state)
{
    (void)state;
    lk_text symbol = {0};
    nest(&symbol, 5);
    for (size_t length = symbol.length; length > 0; length--) {
        lk_text name = {0};
        symbol.data[length] = '\0';
        lk_short_name(&name, symbol.data);
        assert_true(name.length > 0);
        lk_text_free(&name);
    }
    lk_text_free(&symbol);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_loses_its_parameters_result_and_tags),
        cmocka_unit_test(a_long_name_loses_whole_arguments),
        cmocka_unit_test(a_damaged_symbol_still_gives_a_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
