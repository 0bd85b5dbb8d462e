/* Images, declarations and what the reader refuses. */
#include "images.h"
#include "rig.h"

#include <lockstep/text.h>
#include <string.h>
#include <sys/mman.h>

#define HEAD ".version 8.0\n.target sm_75\n.address_size 64\n"

static const char old_ptx[] = HEAD ".entry old() { ret; }\n",
                  new_ptx[] = HEAD ".entry new() { ret; }\n";

static void expect_kernel(rig *r, const test_image *image, const char *name)
{
    rig_expect_ok(r, rig_try_load(r, image->bytes, image->size));
    assert_non_null(lk_module_find_kernel(r->module, name));
}

static void every_container_gives_its_ptx(void **state)
{
    const packing packings[] = {PACK_NONE, PACK_LZ4, PACK_ZSTD};
    test_image cubin = {0};
    cubin_make(&cubin, ".nv_debug_ptx_txt", new_ptx);
    expect_kernel(*state, &cubin, "new");
    for (size_t i = 0; i < LK_COUNT(packings); i++) {
        test_image of_ptx = {0}, of_cubin = {0};
        fatbin_add(&of_ptx, HOLDS_PTX, 75, packings[i], old_ptx, sizeof old_ptx);
        fatbin_add(&of_cubin, HOLDS_CUBIN, 90, packings[i], cubin.bytes, cubin.size);
        expect_kernel(*state, &of_ptx, "old");
        expect_kernel(*state, &of_cubin, "new");
    }
}

static void the_newest_ptx_that_the_device_runs_is_chosen(void **state)
{
    test_image fatbin = {0};
    fatbin_add(&fatbin, HOLDS_PTX, 100, PACK_NONE, old_ptx, sizeof old_ptx);
    assert_int_equal(rig_try_load(*state, fatbin.bytes, fatbin.size), LK_ERR_UNAVAILABLE);
    rig_expect_words(((rig *)*state)->error.message, "code=compute_90");
    fatbin_add(&fatbin, HOLDS_PTX, 89, PACK_NONE, new_ptx, sizeof new_ptx);
    fatbin_add(&fatbin, HOLDS_PTX, 75, PACK_NONE, old_ptx, sizeof old_ptx);
    expect_kernel(*state, &fatbin, "new");
}

static void a_cubin_without_ptx_gets_the_remedy(void **state)
{
    rig *r = *state;
    test_image cubin = {0};
    cubin_make(&cubin, ".text.kernel", "machine code");
    assert_int_equal(rig_try_load(r, cubin.bytes, cubin.size), LK_ERR_UNAVAILABLE);
    rig_expect_words(r->error.message, "-lineinfo");
}

/* Also when no size comes with it, as in cuModuleLoadData, and unreadable memory follows. */
static void every_truncation_of_an_image_is_refused(void **state)
{
    enum { HALF = 1 << 16 };
    unsigned char *room =
        mmap(NULL, (size_t)2 * HALF, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(room != MAP_FAILED && mprotect(room + HALF, HALF, PROT_NONE) == 0);
    test_image images[2] = {0};
    fatbin_add(&images[0], HOLDS_PTX, 75, PACK_ZSTD, old_ptx, sizeof old_ptx);
    cubin_make(&images[1], ".nv_debug_ptx_txt", old_ptx);
    for (size_t i = 0; i < LK_COUNT(images); i++) {
        for (size_t size = 0; size <= images[i].size; size++) {
            const lk_status wanted = size < images[i].size ? LK_ERR_INPUT : LK_OK;
            const void *last = memcpy(room + HALF - size, images[i].bytes, size);
            assert_int_equal(rig_try_load(*state, images[i].bytes, size), wanted);
            assert_int_equal(rig_try_load(*state, last, LK_IMAGE_SIZE_UNKNOWN), wanted);
        }
    }
    const uintptr_t wrapper[] = {0x1466243B1, (uintptr_t)room + HALF};
    assert_int_equal(rig_try_load(*state, wrapper, LK_IMAGE_SIZE_UNKNOWN), LK_ERR_INPUT);
    munmap(room, (size_t)2 * HALF);
}

static void line_ends_and_comments_do_not_matter(void **state)
{
    rig *r = *state;
    rig_load(r, "\xef\xbb\xbf// title\r\n.version 8.0\r\n/* two\r\nlines */.target sm_75\r\n\r\n"
                ".entry k()\r\n{\r\n.loc 1 7 0\r\ntrap;\r\n}\r\n.file 1 \"a b.cu\"\r\n");
    rig_run(r, "k", 1, 1, 0);
    rig_expect_fault(r, LK_FAULT_TRAP, "at a b.cu:7 ");
}

static void signatures_give_the_packed_layout(void **state)
{
    rig *r = *state;
    rig_load(r, HEAD ".entry k(.param .u8 a, .param .f64 b, .param .align 16 .b8 c[20],"
                     ".param .u64 .ptr .global .align 4 d) .maxntid 64, 2, 1"
                     "{ .reg .b32 r; .shared .f32 s[10]; .local .b8 l[24]; ld.param.u32 r, [c+4]; "
                     "st.shared.u32 [s], r; }");
    lk_ptx_kernel *kernel = lk_module_find_kernel(r->module, "k");
    const lk_ptx_signature *signature = lk_ptx_kernel_signature(kernel);
    const lk_ptx_param wanted[] = {{0, 1, LK_PARAM_INTEGER},
                                   {8, 8, LK_PARAM_FLOAT},
                                   {16, 20, LK_PARAM_BYTES},
                                   {40, 8, LK_PARAM_INTEGER}};
    assert_int_equal(signature->param_count, LK_COUNT(wanted));
    assert_memory_equal(signature->params, wanted, sizeof wanted);
    assert_int_equal(signature->max_threads, 128);
    lk_ptx_properties properties;
    rig_expect_ok(r, lk_ptx_kernel_properties(kernel, &properties, &r->error));
    assert_int_equal(properties.shared_bytes, 40);
    assert_int_equal(properties.local_bytes, 24);
    assert_memory_equal(properties.param_is_read + 18, "\0\0\1\1\1\1\0", 8);
}

static void variables_start_with_their_values(void **state)
{
    rig *r = *state;
    rig_load(r, HEAD ".const .f32 w[2][2] = {{1.5, 0f40000000}, {-3}};"
                     ".global .u64 p[] = {generic(w)+4, (1 << 4) | 3};");
    const lk_region *w = lk_memory_find(&r->memory, lk_module_variable(r->module, 0)->address);
    const lk_region *p = lk_memory_find(&r->memory, lk_module_variable(r->module, 1)->address);
    assert_true(w->read_only && !p->read_only && p->size == 16);
    assert_memory_equal(w->data, ((const float[]){1.5F, 2, -3, 0}), 16);
    assert_memory_equal(p->data, ((const uint64_t[]){w->address + 4, 19}), 16);
}

static void kernels_are_labelled_by_why_their_bits_may_differ(void **state)
{
    static const char *const cases[][2] = {
        {"mul.rn.f32 %f0, %f1, %f2; add.rn.f32 %f0, %f0, %f1; atom.add.u32 %r0, [%a], 1;", "exact"},
        {"mul.f32 %f0, %f1, %f2; add.f32 %f3, %f1, %f2;", "exact"},
        {"mul.f64 %x0, %x1, %x2; neg.f64 %x3, %x0; sub.f64 %x4, %x1, %x3;", "may-fuse"},
        {"again: add.f32 %f3, %f3, %f0; mul.f32 %f0, %f1, %f2; @%p0 bra again;", "may-fuse"},
        {"call f;", "approximate"},
        {"red.add.f32 [%a], %f0; div.full.f32 %f0, %f0, %f1;", "approximate,order-dependent"}};
    rig *r = *state;
    for (size_t i = 0; i < LK_COUNT(cases); i++) {
        lk_ptx_properties properties;
        rig_load_body(r, ".func f() { .reg .f32 x; ex2.approx.f32 x, x; }", cases[i][0]);
        rig_expect_ok(
            r, lk_ptx_kernel_properties(lk_module_kernel(r->module, 0), &properties, &r->error));
        assert_string_equal(lk_ptx_exactness_label(properties.inexact), cases[i][1]);
    }
}

static void expect_refusal(rig *r, const char *text, const char *words)
{
    lk_status status = rig_try_load(r, text, LK_IMAGE_SIZE_UNKNOWN);
    if (status == LK_OK)
        status = rig_try_run(r, "k", 1, 1, RIG_ARGUMENTS(0));
    assert_int_equal(status, LK_ERR_INPUT);
    rig_expect_words(r->error.message, words);
}

static void malformed_ptx_is_refused_with_its_line(void **state)
{
    static const char *const cases[][2] = {
        {"", "line 1: expected '.version'"},
        {"\x89PNG", "at byte 0x89"},
        {HEAD ".entry k() {\nret;", "line 5: expected '}'"},
        {HEAD ".entry k() {\n\nbra nowhere; }",
         "line 6: a branch to an unknown label, at 'nowhere'"},
        {HEAD ".entry k() { .reg .b32 %r<2>;\nmov.b32 %r2, 0; }",
         "line 5: expected a declared register"},
        {HEAD ".entry k() { .reg .b32 r; add.s32 r, r; }", "line 4: expected ','"},
        {HEAD ".entry k() { .reg .b32 r; mov.b32 r, 99999999999999999999; }", "malformed number"},
        {HEAD ".entry k() { .local .b8 l[600000]; }", "larger than a GPU allows"},
        {HEAD ".entry k() {}\n.entry k() {}", "line 5: a function is defined twice"},
        {HEAD ".global .align 3 .b8 v;", "power of two"},
        {HEAD ".global .b8 v[1] = {1, 2};", "larger than its variable"},
        {HEAD ".global .b8 v[1099511627776][2];", "out of range"}};
    for (size_t i = 0; i < LK_COUNT(cases); i++)
        expect_refusal(*state, cases[i][0], cases[i][1]);
}

static void deep_nesting_is_refused(void **state)
{
    static const char *const cases[][4] = {
        {HEAD ".entry k() ", "{", "}", "nested more than 256 deep"},
        {HEAD ".global .u32 v = ", "(", ")", "nested more than 64 deep"}};
    for (size_t i = 0; i < LK_COUNT(cases); i++) {
        lk_text text = {0};
        lk_text_printf(&text, "%s", cases[i][0]);
        for (unsigned mark = 0; mark < 200000; mark++)
            lk_text_append(&text, cases[i][1 + mark / 100000], 1);
        expect_refusal(*state, lk_text_string(&text), cases[i][3]);
        lk_text_free(&text);
    }
}

static void an_unsupported_instruction_counts_only_when_reached(void **state)
{
    rig *r = *state;
    rig_load_body(
        r, "", "setp.eq.u32 %p0, %t, 40; @%p0 tex.1d.v4.f16.s32 {%f0, %f1, %f2, %f3}, [%a, {%t}];");
    rig_run(r, "k", 1, 40, 0);
    assert_int_equal(rig_try_run(r, "k", 1, 41, RIG_ARGUMENTS(0)), LK_ERR_UNAVAILABLE);
    rig_expect_words(r->error.message, "'tex.1d.v4.f16.s32 {%f0");
    /* The ISA has no such rounding. ptxas accepts it, and an H100 then computes something else. */
    rig_load_body(r, "", "{ .reg .b16 %x; mov.b16 %x, 0; fma.rz.bf16 %x, %x, %x, %x; }");
    assert_int_equal(rig_try_run(r, "k", 1, 1, RIG_ARGUMENTS(0)), LK_ERR_UNAVAILABLE);
    rig_expect_words(r->error.message, "'fma.rz.bf16");
    rig_load_body(r, ".extern .func cudaLaunchDevice();", "call cudaLaunchDevice;");
    assert_int_equal(rig_try_run(r, "k", 1, 1, RIG_ARGUMENTS(0)), LK_ERR_UNAVAILABLE);
    rig_expect_words(r->error.message, "function 'cudaLaunchDevice'");
    rig_load(r, HEAD ".entry k() .reqnctapercluster 2, 1, 1 { ret; }");
    assert_int_equal(rig_try_run(r, "k", 2, 1, RIG_ARGUMENTS(0)), LK_ERR_UNAVAILABLE);
    rig_expect_words(r->error.message, "clusters");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(every_container_gives_its_ptx),
        RIG_TEST(the_newest_ptx_that_the_device_runs_is_chosen),
        RIG_TEST(a_cubin_without_ptx_gets_the_remedy),
        RIG_TEST(every_truncation_of_an_image_is_refused),
        RIG_TEST(line_ends_and_comments_do_not_matter),
        RIG_TEST(signatures_give_the_packed_layout),
        RIG_TEST(variables_start_with_their_values),
        RIG_TEST(kernels_are_labelled_by_why_their_bits_may_differ),
        RIG_TEST(malformed_ptx_is_refused_with_its_line),
        RIG_TEST(deep_nesting_is_refused),
        RIG_TEST(an_unsupported_instruction_counts_only_when_reached),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
