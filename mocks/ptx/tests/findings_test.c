/* Each check on an access, with a planted bug and its correct twin. */
#include "rig.h"

#include <string.h>

extern const unsigned char test_kernels[];

static rig *loaded(void **state)
{
    rig_load(*state, test_kernels);
    return *state;
}

static void one_byte_too_far_is_out_of_bounds(void **state)
{
    rig *r = loaded(state);
    const lk_region *to = rig_buffer(r, 400, NULL), *from = rig_zeros(r, 400),
                    *small = rig_buffer(r, 399, NULL);
    rig_run(r, "copy", 2, 50, to->address, from->address, 1, 1);
    rig_expect_clean(r);
    rig_run(r, "copy", 2, 50, small->address, from->address, 1, 1);
    const lk_ptx_finding *finding =
        rig_expect_finding(r, "out-of-bounds", "thread (49,0,0) of block (1,0,0)");
    rig_expect_words(finding->message, "writes 4 bytes at offset 396");
    rig_expect_words(finding->place, "kernels.cu:");
    assert_ptr_equal(finding->region, small);
    assert_int_equal(r->outcome.fault, LK_FAULT_NONE);
    rig_run(r, "copy", 2, 50, to->address, from->address, 1, 1, (uint64_t)-3);
    assert_int_equal(rig_expect_finding(r, "out-of-bounds", "reads 4 bytes at offset -12")->count,
                     3);
}

static void wrong_pointers_fault(void **state)
{
    rig *r = loaded(state);
    lk_region *to = rig_buffer(r, 8, NULL), *from = rig_zeros(r, 8);
    rig_run(r, "copy", 1, 1, 0, from->address);
    rig_expect_fault(r, LK_FAULT_ILLEGAL_ADDRESS, "a null pointer");
    rig_run(r, "copy", 1, 1, to->address, from->address, 0, 0, 100000);
    rig_expect_fault(r, LK_FAULT_ILLEGAL_ADDRESS, "far outside");
    rig_run(r, "copy", 1, 1, to->address + 2, from->address);
    rig_expect_fault(r, LK_FAULT_MISALIGNED, "writes 4 bytes");
    to->read_only = true;
    rig_run(r, "copy", 1, 1, to->address, from->address);
    rig_expect_finding(r, "out-of-bounds", "read-only");
    from->freed = true;
    rig_run(r, "copy", 1, 1, to->address, from->address);
    rig_expect_finding(r, "use-after-free", "reads 4 bytes at offset 0");
}

static void each_shared_and_local_array_has_bounds(void **state)
{
    rig *r = loaded(state);
    const uint64_t out = rig_buffer(r, 4, NULL)->address;
    r->settings.dynamic_shared_bytes = 12;
    rig_run(r, "index_shared", 1, 1, out, 7, 7, 2);
    rig_expect_clean(r);
    rig_run(r, "index_shared", 1, 1, out, 8, (uint64_t)-1, 3);
    rig_expect_finding(r, "out-of-bounds", "offset 32 of shared variable before");
    rig_expect_finding(r, "out-of-bounds", "offset -4 of shared variable after");
    rig_expect_finding(r, "out-of-bounds", "offset 12 of dynamic shared memory");
    rig_run(r, "index_local", 1, 1, out, 5);
    rig_expect_clean(r);
    rig_run(r, "index_local", 1, 1, out, 6);
    rig_expect_finding(r, "out-of-bounds", "offset 24 of its function's local variables");
}

/* Lanes that are not side by side take a path of their own. Lane 20 alone goes to offset %b. */
static void one_wrong_lane_among_scattered_ones_is_found(void **state)
{
#define SCATTERED                                                                                  \
    "mul.wide.u32 %d0, %t, 16; setp.eq.u32 %p0, %t, 20; @%p0 mov.b64 %d0, %b; add.u64 %d0, %d0, "  \
    "%a;"
    rig *r = *state;
    const uint64_t cells = rig_buffer(r, 510, NULL)->address;
    rig_load_body(r, "", SCATTERED "st.global.u32 [%d0], %t;");
    rig_run(r, "k", 1, 32, cells, 320);
    rig_expect_clean(r);
    rig_run(r, "k", 1, 32, cells, 508);
    rig_expect_finding(r, "out-of-bounds", "thread (20,0,0)");
    rig_run(r, "k", 1, 32, cells, 322);
    rig_expect_fault(r, LK_FAULT_MISALIGNED, "thread (20,0,0)");
    rig_run(r, "k", 1, 32, cells, 48);
    rig_expect_finding(r, "global-race", "thread (3,0,0)");
    rig_load_body(r, "",
                  SCATTERED "ld.global.u32 %r0, [%d0]; setp.eq.u32 %p1, %r0, 99; @%p1 exit;");
    rig_run(r, "k", 1, 32, cells, 320);
    rig_expect_clean(r);
    rig_run(r, "k", 1, 32, cells, 328);
    rig_expect_finding(r, "uninitialized", "thread (20,0,0)");
    rig_load_body(r, "",
                  "setp.eq.u32 %p1, %t, 0; @%p1 st.global.u32 [%a+328], 1;" SCATTERED
                  "ld.global.u32 %r0, [%d0];");
    rig_run(r, "k", 1, 32, cells, 320);
    rig_expect_clean(r);
    rig_run(r, "k", 1, 32, cells, 328);
    rig_expect_finding(r, "global-race", "thread (20,0,0)");
}

static void the_footprint_is_exact(void **state)
{
    rig *r = loaded(state);
    const lk_region *to = rig_buffer(r, 1 << 16, NULL), *from = rig_zeros(r, 1 << 16);
    rig_run(r, "copy", 30, 100, to->address, from->address, 3, 1, 5);
    const lk_region_use *uses = r->outcome.footprint.uses;
    assert_int_equal(r->outcome.footprint.count, 2);
    assert_true(lk_byte_set_is_empty(&uses[0].read) && lk_byte_set_is_empty(&uses[1].written));
    assert_int_equal(lk_byte_set_count(&uses[0].written), 12000);
    assert_int_equal(lk_byte_set_next(&uses[0].written, 4, true), 12);
    assert_int_equal(lk_byte_set_next(&uses[1].read, 0, true), 20);
    assert_int_equal(lk_byte_set_next(&uses[1].read, 20, false), 12020);
    rig_run(r, "count", 1, 1, from->address);
    assert_int_equal(lk_byte_set_count(&r->outcome.footprint.uses->atomic), 4);
    assert_true(lk_byte_set_is_empty(&r->outcome.footprint.uses->written));
}

static void a_stencil_in_place_races(void **state)
{
    rig *r = loaded(state);
    const uint64_t cells = rig_zeros(r, 1024)->address;
    for (unsigned block = 1; block <= 128; block *= 2) {
        rig_run(r, "copy", 128 / block, block, cells, cells, 1, 1, 0);
        rig_expect_clean(r);
        rig_run(r, "copy", 128 / block, block, cells, cells, 1, 1, 1);
        rig_expect_finding(r, "global-race", "writes 4 bytes at offset 4");
        rig_run(r, "copy", 128 / block, block, cells + 4, cells, 1, 1, 0);
        rig_expect_finding(r, "global-race", "at offset 4");
    }
}

/* The kernel is loaded anew each time, so that it starts from its cheapest way of checking. */
static void one_racing_pair_among_many_is_found_on_any_number_of_host_threads(void **state)
{
    enum { BLOCKS = 1500, BLOCK = 64, CELLS = BLOCKS * BLOCK };
    const unsigned pairs[][2] = {{5, 5}, {5, 6}, {40, 5}, {5, CELLS - 1}, {CELLS - 1, 5}};
    rig *r = *state;
    const lk_region *cells = rig_zeros(r, sizeof(uint32_t) * CELLS), *seen = rig_zeros(r, 4);
    for (unsigned run = 0; run < 2 * LK_COUNT(pairs); run++) {
        const unsigned *pair = pairs[run / 2];
        loaded(state)->settings.host_threads = run % 2 ? 3 : 1;
        rig_run(r, "update_then_peek", BLOCKS, BLOCK, cells->address, seen->address, pair[0],
                pair[1]);
        assert_int_equal(r->outcome.finding_count, pair[0] != pair[1]);
        assert_int_equal(words_of(seen)[0], run + (pair[1] / 32 <= pair[0] / 32));
        for (unsigned i = 0; i < CELLS; i++)
            assert_int_equal(words_of(cells)[i], run + 1);
    }
}

static void own_cells_interleaved_bytes_and_equal_values_do_not_race(void **state)
{
    rig *r = loaded(state);
    const lk_region *cells = rig_zeros(r, 1024);
    rig_run(r, "interleave", 4, 64, cells->address, 256);
    rig_expect_clean(r);
    rig_run(r, "accumulate", 4, 64, cells->address, cells->address, 3);
    rig_expect_clean(r);
    rig_run(r, "flag", 4, 64, cells->address, false);
    rig_expect_clean(r);
    rig_run(r, "flag", 4, 64, cells->address, true);
    rig_expect_finding(r, "global-race", "writes there");
    rig_run(r, "interleave", 4, 64, cells->address, 255);
    rig_expect_finding(r, "global-race", "writes 1 byte at offset 0");
}

static void either_missing_barrier_is_a_shared_race(void **state)
{
    rig *r = loaded(state);
    const lk_region *out = rig_buffer(r, 768, NULL);
    rig_run(r, "reverse", 3, 64, out->address, true, true);
    rig_expect_clean(r);
    assert_int_equal(words_of(out)[128], 192);
    rig_run(r, "reverse", 3, 64, out->address, false, true);
    rig_expect_finding(r, "shared-race", "of shared variable tile");
    rig_run(r, "reverse", 3, 64, out->address, true, false);
    rig_expect_finding(r, "shared-race", "of shared variable tile");
}

static void syncwarp_orders_only_its_members(void **state)
{
    const unsigned cases[][3] = {{0, 0, false},   {1, 0, true},     {31, ~0U, false},
                                 {32, ~0U, true}, {7, 0xff, false}, {8, 0xff, true}};
    rig *r = loaded(state);
    const uint64_t out = rig_buffer(r, 256, NULL)->address;
    for (size_t i = 0; i < LK_COUNT(cases); i++) {
        rig_run(r, "exchange", 1, 64, out, cases[i][0], cases[i][1]);
        assert_int_equal(r->outcome.finding_count > 0, cases[i][2]);
    }
}

static void atomics_order_data_only_after_a_fence(void **state)
{
    rig *r = loaded(state);
    const lk_region *data = rig_zeros(r, 8), *counter = rig_zeros(r, 4);
    rig_run(r, "hand_over", 2, 1, data->address, rig_zeros(r, 4)->address, true);
    rig_expect_clean(r);
    assert_int_equal(words_of(data)[1], 42);
    rig_run(r, "hand_over", 2, 1, data->address, rig_zeros(r, 4)->address, false);
    rig_expect_finding(r, "global-race", "block (1,0,0)");
    rig_run(r, "count", 4, 64, counter->address, false);
    rig_expect_clean(r);
    assert_int_equal(words_of(counter)[0], 256);
    rig_run(r, "count", 4, 64, counter->address, true);
    rig_expect_finding(r, "global-race", "thread (6,0,0) of block (1,0,0)");
}

static void an_asynchronous_copy_races_until_its_wait(void **state)
{
#define COPY(wait)                                                                                 \
    "mov.u32 %r0, s; mbarrier.init.shared.b64 [m], 1; cp.async.ca.shared.global [%r0], [%a], "     \
    "8; " wait "ld.shared.u32 %r1, [s+4]; st.global.u32 [%b], %r1;"
#define ARRIVE "cp.async.mbarrier.arrive.shared.b64 [m]; mbarrier.arrive.shared.b64 %d0, [m];"
    static const char *const bodies[][2] = {
        {COPY("cp.async.wait_all;"), COPY("")},
        {COPY("cp.async.commit_group; cp.async.wait_group 0;"),
         COPY("cp.async.commit_group; cp.async.wait_group 1;")},
        {COPY(ARRIVE "mbarrier.try_wait.shared.b64 %p0, [m], %d0;"),
         COPY("cp.async.wait_group 0;")}};
    rig *r = *state;
    const lk_region *in = rig_buffer(r, 8, (const uint32_t[]){1, 2});
    for (size_t i = 0; i < 2 * LK_COUNT(bodies); i++) {
        const lk_region *out = rig_zeros(r, 4);
        rig_load_body(r, ".shared .b64 s, m;", bodies[i / 2][i % 2]);
        rig_run(r, "k", 1, 1, in->address, out->address);
        assert_int_equal(words_of(out)[0], 2);
        if (i % 2)
            rig_expect_finding(r, "shared-race", "is still copying there");
        else
            rig_expect_clean(r);
    }
}

static void blocks_from_malloc_have_the_same_checks(void **state)
{
    rig *r = loaded(state);
    const uint64_t out = rig_zeros(r, 4)->address;
    rig_run(r, "misuse_heap", 1, 1, out, 0, 0);
    rig_expect_clean(r);
    rig_run(r, "misuse_heap", 1, 1, out, 1, 0);
    rig_expect_finding(r, "uninitialized", "a block from malloc");
    rig_run(r, "misuse_heap", 1, 1, out, 2, 0);
    rig_expect_finding(r, "out-of-bounds", "a block from malloc");
    rig_run(r, "misuse_heap", 1, 1, out, 0, 1);
    rig_expect_finding(r, "use-after-free", "a block from malloc");
    rig_run(r, "misuse_heap", 1, 1, out, 0, 2);
    rig_expect_finding(r, "double-free", "a second time");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(one_byte_too_far_is_out_of_bounds),
        RIG_TEST(wrong_pointers_fault),
        RIG_TEST(each_shared_and_local_array_has_bounds),
        RIG_TEST(one_wrong_lane_among_scattered_ones_is_found),
        RIG_TEST(the_footprint_is_exact),
        RIG_TEST(a_stencil_in_place_races),
        RIG_TEST(one_racing_pair_among_many_is_found_on_any_number_of_host_threads),
        RIG_TEST(own_cells_interleaved_bytes_and_equal_values_do_not_race),
        RIG_TEST(either_missing_barrier_is_a_shared_race),
        RIG_TEST(syncwarp_orders_only_its_members),
        RIG_TEST(atomics_order_data_only_after_a_fence),
        RIG_TEST(an_asynchronous_copy_races_until_its_wait),
        RIG_TEST(blocks_from_malloc_have_the_same_checks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
