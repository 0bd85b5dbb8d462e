/* Which of an image's versions a device runs, and the line tables of a cubin. */
#include "images.h"

#include "ptx/image/source_lines.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { SPECIFIC = 0x100000, FAMILY = 0x200000 };

static void add(test_image *fatbin, entry_kind kind, uint32_t architecture, int flags,
                const char *name)
{
    test_image cubin = {0};
    cubin_make(&cubin, ".nv_debug_ptx_txt", name);
    fatbin_add(fatbin, kind, architecture, (packing)flags,
               kind == HOLDS_PTX ? (const void *)name : cubin.bytes,
               kind == HOLDS_PTX ? strlen(name) : cubin.size);
}

/* NULL for a refusal. */
static void assert_choice(const void *image, size_t size, unsigned capability, const char *wanted)
{
    lk_device_code code = {0};
    assert_int_equal(lk_image_read(image, size, capability, &code, NULL),
                     wanted ? LK_OK : LK_ERR_UNAVAILABLE);
    if (wanted)
        assert_non_null(strstr(code.ptx.data, wanted));
    lk_device_code_free(&code);
}

static void machine_code_of_the_same_major_version_comes_before_ptx(void **state)
{
    (void)state;
    test_image fatbin = {0};
    add(&fatbin, HOLDS_PTX, 75, 0, "ptx 75");
    add(&fatbin, HOLDS_CUBIN, 80, 0, "cubin 80");
    add(&fatbin, HOLDS_CUBIN, 86, 0, "cubin 86");
    add(&fatbin, HOLDS_PTX, 89, 0, "ptx 89");
    add(&fatbin, HOLDS_PTX, 90, SPECIFIC, "ptx 90a");
    add(&fatbin, HOLDS_PTX, 100, FAMILY, "ptx 100f");
    static const struct {
        unsigned capability;
        const char *wanted;
    } cases[] = {{70, NULL},       {75, "ptx 75"},  {80, "cubin 80"},  {87, "cubin 86"},
                 {89, "cubin 86"}, {90, "ptx 90a"}, {103, "ptx 100f"}, {120, "ptx 89"}};
    for (size_t i = 0; i < LK_COUNT(cases); i++)
        assert_choice(fatbin.bytes, fatbin.size, cases[i].capability, cases[i].wanted);
}

static void plain_ptx_must_suit_the_device(void **state)
{
    (void)state;
    static const char later[] = ".version 8.0\n.target sm_90\n", one[] = ".target sm_90a\n";
    assert_choice(later, sizeof later, 89, NULL);
    assert_choice(later, sizeof later, 100, later);
    assert_choice(one, sizeof one, 90, one);
    assert_choice(one, sizeof one, 100, NULL);
}

/* clang-format off */
#define HEADER(size, names) size, 0, 0, 0, 2, 0, 16 + (names), 0, 0, 0, \
    1, 1, 0xfb, 14, 10, 0, 1, 1, 1, 1, 0, 0, 0, 1
#define END 0, 1, 1
/* Lines 3 and 5 of the PTX are at addresses 0 and 16. */
static const unsigned char ptx_table[] = {HEADER(33, 0), 0, 0, 3, 2, 1, 3, 2, 2, 16, 1, END};
/* They are of line 7, and of line 20 as inlined there. */
static const unsigned char source_table[] = {
    HEADER(49, 11), '/', 'd', 0, 0, 'a', '.', 'c', 'u', 0, 1, 0, 0, 0,
    3, 6, 1, 0, 3, 0x90, 1, 0, 3, 13, 2, 16, 1, END};
/* clang-format on */
static const char kept_ptx[] = "{\0\0first;\0\0second;\0}";

static void restore(lk_bytes of_ptx, lk_bytes of_source, lk_text *ptx)
{
    lk_source_lines lines;
    lk_source_lines_read(&lines, of_ptx, of_source);
    lk_source_lines_restore(&lines, "", (lk_bytes){(const void *)kept_ptx, sizeof kept_ptx}, ptx);
    lk_source_lines_free(&lines);
}

static void the_line_tables_give_the_locations_back(void **state)
{
    (void)state;
    lk_text ptx = {0};
    restore((lk_bytes){ptx_table, sizeof ptx_table}, (lk_bytes){source_table, sizeof source_table},
            &ptx);
    assert_string_equal(ptx.data, "{\n.loc 1 7 0\nfirst;\n.loc 1 20 0, function_name inlined, "
                                  "inlined_at 1 7 0\nsecond;\n}\n.file 1 \"/d/a.cu\"\n");
    lk_text_free(&ptx);
}

static void a_damaged_table_loses_no_ptx(void **state)
{
    (void)state;
    for (size_t at = 0; at < sizeof source_table; at++)
        for (unsigned value = 0; value < 256; value++) {
            unsigned char damaged[sizeof source_table];
            memcpy(damaged, source_table, sizeof damaged);
            damaged[at] = (unsigned char)value;
            lk_text ptx = {0};
            restore((lk_bytes){ptx_table, sizeof ptx_table}, (lk_bytes){damaged, sizeof damaged},
                    &ptx);
            assert_true(strstr(ptx.data, "\nfirst;\n") && strstr(ptx.data, "\nsecond;\n}\n"));
            lk_text_free(&ptx);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(machine_code_of_the_same_major_version_comes_before_ptx),
        cmocka_unit_test(plain_ptx_must_suit_the_device),
        cmocka_unit_test(the_line_tables_give_the_locations_back),
        cmocka_unit_test(a_damaged_table_loses_no_ptx),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
