/* Values that nothing wrote: copying them is clean, and each use is a finding. */
#include "rig.h"

#include "ptx/shadow/poison.h"

#include <lockstep/random.h>
#include <string.h>

#define READ "ld.global.u32 %r0, [%d9];"
#define STORE "st.global.u32 [%d8], %r1;"
#define BRANCH "setp.eq.u32 %p0, %r1, 5; @%p0 exit;"
#define UNWRITTEN(body, words) {body, "uninitialized", words}
#define CLEAN(body) {body, NULL, NULL}

static void each_use_is_a_finding_and_no_copy_is(void **state)
{
    static const rig_case cases[] = {
        CLEAN(READ "mov.b32 %r1, %r0;" STORE),
        CLEAN(READ "add.u32 %r1, %r0, 1;"),
        UNWRITTEN(READ "add.u32 %r1, %r0, 1;" STORE,
                  "stores what it computed from a value that was read at PTX line 1 from offset 0 "
                  "of buffer"),
        UNWRITTEN(READ "mov.b32 %r1, %r0;" BRANCH, "decides a branch"),
        UNWRITTEN(READ "mad.wide.u32 %d0, %r0, 4, %a; ld.global.u32 %r1, [%d0];", "an address"),
        UNWRITTEN(READ "red.global.add.u32 [%a], %r0;", "gives an atomic operation"),
        UNWRITTEN("red.global.add.u32 [%b], 1;", "atomically updates"),
        UNWRITTEN("atom.global.exch.b32 %r1, [%d9], 1;" BRANCH, "decides a branch"),
        CLEAN("atom.global.exch.b32 %r0, [%d9], 1; ld.global.u32 %r1, [%d9];" BRANCH),
        UNWRITTEN("add.u32 %r1, %r2, 1;" STORE, "a variable that nothing has written"),
        UNWRITTEN(READ "mov.b32 %f0, %r0; max.f32 %f0, %f0, 1.0; mov.b32 %r1, %f0;" STORE,
                  "computed"),
        UNWRITTEN(READ "setp.lt.u32 %p0, %r0, 9; selp.b32 %r1, 1, 2, %p0;" STORE, "computed"),
        CLEAN(READ "setp.lt.u32 %p0, %t, 99; selp.b32 %r1, 1, %r0, %p0;" BRANCH),
        CLEAN(
            READ
            "setp.lt.u32 %p0, %r0, 9; setp.gt.u32 %p1, %t, 99; and.pred %p0, %p0, %p1; @%p0 exit;"),
        CLEAN("st.global.u8 [%d9], 3;" READ "and.b32 %r1, %r0, 255;" BRANCH),
        UNWRITTEN("st.global.u8 [%d9], 3;" READ "shr.u32 %r1, %r0, 8;" BRANCH, "offset 1 "),
        CLEAN(READ "and.b32 %r1, %r0, -8; and.b32 %r2, %t, 7; or.b32 %r1, %r1, %r2;" STORE),
        UNWRITTEN(READ "add.u32 %r2, %t, 1; or.b32 %r1, %r0, %r2;" STORE, "computed")};
    rig_judge(*state, "", 2, 40, cases, LK_COUNT(cases));
}

static void a_mask_is_a_use_unless_it_fills_in_a_bit_field(void **state)
{
#define SET_BIT READ "or.b32 %r1, %r0, 4; st.global.u32 [%d9], %r1;"
#define TEST_BIT(bit) READ "and.b32 %r2, %r0, " bit "; setp.eq.u32 %p0, %r2, 0; @%p0 exit;"
    static const rig_case cases[] = {UNWRITTEN(READ "and.b32 %r1, %r0, 15;" STORE, "computed"),
                                     UNWRITTEN(READ "shr.u32 %r1, %r0, 24;" STORE, "computed"),
                                     UNWRITTEN("ld.global.u8 %r1, [%d9];" STORE, "computed"),
                                     CLEAN("ld.global.u8 %r1, [%d9]; st.global.u8 [%d8], %r1;"),
                                     CLEAN(SET_BIT TEST_BIT("4")),
                                     UNWRITTEN(SET_BIT TEST_BIT("2"), "branch")};
    rig *r = *state;
    rig_judge(r, "", 2, 40, cases, LK_COUNT(cases));
    const uint64_t words = rig_buffer(r, 4, NULL)->address;
    rig_load_body(r, "", "mov.u64 %d9, %a;" SET_BIT);
    rig_run(r, "k", 1, 1, words);
    rig_load_body(r, "", "mov.u64 %d9, %a;" TEST_BIT("4"));
    rig_run(r, "k", 1, 1, words);
    rig_expect_clean(r);
    rig_load_body(r, "", "mov.u64 %d9, %a;" TEST_BIT("2"));
    rig_run(r, "k", 1, 1, words);
    rig_expect_finding(r, "uninitialized", "branch");
}

static void only_the_toolkits_own_kernels_may_leave_variables_unset(void **state)
{
#define SCAN "_ZN3cub4scan"
#define FOR_EACH "_ZN3cub6detail8for_each13static_kernel"
#define SUMS(name)                                                                                 \
    ".entry " name "(.param .b64 a) { .reg .b64 d; .reg .b32 v; ld.param.u64 d, [a];"              \
    "add.u32 v, v, 1; st.global.u32 [d], v; }\n"
    rig *r = *state;
    const uint64_t word = rig_zeros(r, 4)->address;
    rig_load(r, ".version 8.0\n.target sm_90\n.address_size 64\n" SUMS(SCAN) SUMS(FOR_EACH));
    rig_run(r, SCAN, 1, 1, word);
    rig_expect_clean(r);
    rig_run(r, FOR_EACH, 1, 1, word);
    rig_expect_finding(r, "uninitialized", "a variable");
}

static void the_state_follows_a_value_everywhere(void **state)
{
#define OWN "mov.u32 %r7, s; mad.lo.u32 %r7, %t, 4, %r7;"
#define CALL                                                                                       \
    "{ .param .b32 x, y; st.param.b32 [x], %r0; call (y), same, (x); ld.param.b32 %r1, [y]; }"
    static const rig_case cases[] = {
        UNWRITTEN(READ "st.global.u32 [%d8], %r0; ld.global.u32 %r1, [%d8];" BRANCH, "branch"),
        UNWRITTEN(OWN "ld.shared.u32 %r1, [%r7];" BRANCH, "of shared variable s"),
        UNWRITTEN(OWN READ "st.shared.u32 [%r7], %r0; bar.sync 0; ld.shared.u32 %r1, [s];" BRANCH,
                  "of buffer"),
        CLEAN(OWN READ "add.u32 %r0, %r0, 1; st.shared.u32 [%r7], %r0; st.shared.u32 [%r7], 1; "
                       "ld.shared.u32 %r1, [%r7];" STORE),
        UNWRITTEN(OWN READ
                  "add.u32 %r0, %r0, 1; st.shared.u32 [%r7], %r0; ld.shared.u32 %r1, [%r7];" STORE,
                  "computed"),
        UNWRITTEN(OWN "cp.async.ca.shared.global [%r7], [%d9], 4; cp.async.wait_all; ld.shared.u32 "
                      "%r1, [%r7];" BRANCH,
                  "of buffer"),
        UNWRITTEN(".local .b32 l[2]; st.local.u32 [l], 1; ld.local.u32 %r1, [l+4];" BRANCH,
                  "a local variable"),
        CLEAN(".local .b32 l[2]; st.local.u32 [l], 1; ld.local.u32 %r1, [l];" BRANCH),
        UNWRITTEN(READ CALL BRANCH, "of buffer"),
        CLEAN("mov.u32 %r0, 1;" CALL BRANCH),
        UNWRITTEN(READ "setp.ne.u32 %p1, %t, 3; @%p1 mov.u32 %r0, 1; shfl.sync.idx.b32 %r1, %r0, "
                       "3, 31, -1;" BRANCH,
                  "offset 12 "),
        CLEAN(READ "setp.ne.u32 %p1, %t, 3; @%p1 mov.u32 %r0, 1; shfl.sync.idx.b32 %r1, %r0, 4, "
                   "31, -1;" BRANCH)};
    rig_judge(*state,
              ".shared .b32 s[32]; .func (.param .b32 y) same(.param .b32 x) { .reg .b32 v; "
              "ld.param.b32 v, [x]; st.param.b32 [y], v; }",
              2, 32, cases, LK_COUNT(cases));
}

static void a_copy_leaves_its_target_unwritten_for_later_launches(void **state)
{
    rig *r = *state;
    lk_region *to = rig_zeros(r, 16), *from = rig_buffer(r, 16, NULL);
    rig_load_body(r, "",
                  "st.global.u32 [%b], 7; ld.global.v2.u64 {%d0, %d1}, [%b]; st.global.v2.u64 "
                  "[%a], {%d0, %d1};");
    rig_run(r, "k", 1, 1, to->address, from->address);
    rig_expect_clean(r);
    assert_int_equal(lk_byte_set_count(&to->written), 4);
    to->host_visible = true;
    rig_run(r, "k", 1, 1, to->address, from->address);
    assert_memory_equal(
        to->data, ((const uint32_t[]){7, LK_POISON_WORD, LK_POISON_WORD, LK_POISON_WORD}), 16);
    words_of(to)[1] = 1;
    rig_load_body(r, "", "mad.wide.u32 %d0, %t, 4, %a; ld.global.u32 %r1, [%d0];" BRANCH);
    rig_run(r, "k", 1, 2, to->address);
    rig_expect_clean(r);
    rig_run(r, "k", 1, 3, to->address);
    rig_expect_finding(r, "uninitialized", "offset 8 ");
}

static void poison_carries_the_state_through_the_host(void **state)
{
    (void)state;
    uint32_t words[300] = {0};
    lk_byte_set before = {0}, after = {0};
    assert_true(lk_byte_set_add(&before, 100, 400) && lk_byte_set_add(&before, 1000, 8));
    lk_poison_unwritten(words, &before, 100, sizeof words);
    assert_true(lk_byte_set_add(&after, 100, sizeof words));
    const uint64_t size = sizeof words;
    for (uint64_t at, end = 0; (at = lk_poison_find(words, end, size)) < size;) {
        end = lk_poison_end(words, at, size);
        assert_true(lk_byte_set_remove(&after, 100 + at, end - at));
    }
    assert_int_equal(lk_byte_set_count(&after), 408);
    assert_true(lk_byte_set_subtract(&after, &before) && lk_byte_set_is_empty(&after));
    lk_byte_set_clear(&before);
}

static void a_word_of_poison_is_data_only_where_chance_explains_it(void **state)
{
    (void)state;
    enum { COUNT = 200, BYTES = 4 * COUNT };
    lk_random random = {7};
    uint32_t noise[COUNT], ramp[COUNT], numbers[COUNT];
    for (unsigned round = 0; round < 100; round++) {
        const unsigned at = 1 + (unsigned)lk_random_below(&random, COUNT - 4);
        for (unsigned i = 0; i < COUNT; i++) {
            noise[i] = (uint32_t)lk_random_below(&random, UINT32_MAX);
            ramp[i] = LK_POISON_WORD + 300 * (i - at);
            const float number = (float)noise[i] / 0x1p31F - 1;
            memcpy(&numbers[i], &number, sizeof number);
        }
        noise[at] = numbers[at] = LK_POISON_WORD;
        assert_int_equal(lk_poison_find(ramp, 0, BYTES), BYTES);
        assert_int_equal(lk_poison_find(noise, 0, BYTES), BYTES);
        noise[at + 3] = LK_POISON_WORD;
        assert_int_equal(lk_poison_find(noise, 0, BYTES), 4 * at);
        assert_int_equal(lk_poison_find(numbers, 0, BYTES), 4 * at);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(each_use_is_a_finding_and_no_copy_is),
        RIG_TEST(a_mask_is_a_use_unless_it_fills_in_a_bit_field),
        cmocka_unit_test(a_word_of_poison_is_data_only_where_chance_explains_it),
        RIG_TEST(only_the_toolkits_own_kernels_may_leave_variables_unset),
        RIG_TEST(the_state_follows_a_value_everywhere),
        RIG_TEST(a_copy_leaves_its_target_unwritten_for_later_launches),
        cmocka_unit_test(poison_carries_the_state_through_the_host)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
