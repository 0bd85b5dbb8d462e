/* What a launch keeps past its allowance lies in files, and is none the worse for it. */
#include "rig.h"

#include <stdlib.h>
#include <string.h>

enum { PIECE_BYTES = 1 << 20, PIECES = 48 };

/* Returns how much went to files. */
static size_t fill_and_read_back(void)
{
    lk_arena arena = {.sharers = LK_MAX_HOST_THREADS};
    unsigned char *pieces[PIECES];
    for (int i = 0; i < PIECES; i++) {
        pieces[i] = lk_arena_take(&arena, PIECE_BYTES);
        assert_non_null(pieces[i]);
        memset(pieces[i], i + 1, PIECE_BYTES);
    }
    lk_arena_rest(&arena);
    for (int i = 0; i < PIECES; i++)
        for (size_t at = 0; at < PIECE_BYTES; at += LK_PAGE_BYTES - 1)
            assert_int_equal(pieces[i][at], i + 1);
    const size_t in_files = arena.in_files;
    lk_arena_clear(&arena);
    return in_files;
}

static void most_goes_to_files_if_they_can_be_made(void **state)
{
    (void)state;
    assert_int_equal(setenv("TMPDIR", "/no such folder", 1), 0);
    assert_int_equal(fill_and_read_back(), 0);
    assert_int_equal(setenv("TMPDIR", ".", 1), 0);
    assert_true(fill_and_read_back() > (size_t)PIECES * PIECE_BYTES * 3 / 4);
    assert_int_equal(unsetenv("TMPDIR"), 0);
}

/* Only the last thread races, so all the others' updates are put back from their copies. */
static void a_large_launch_with_a_race_updates_once(void **state)
{
    enum { THREADS = 256, BLOCKS = 8192, WORDS = THREADS * BLOCKS };
    rig *r = *state;
    const lk_region *words = rig_zeros(r, (size_t)4 * WORDS);
    rig_load_body(
        r, "",
        "mov.u32 %r8, %ctaid.x; mad.lo.u32 %r8, %r8, 256, %t; mad.wide.u32 %d8, %r8, 4, %a;"
        "ld.global.u32 %r0, [%d8]; add.u32 %r0, %r0, %r8; st.global.u32 [%d8], %r0;"
        "setp.eq.u32 %p0, %r8, 2097151; @%p0 ld.global.u32 %r0, [%a];");
    rig_run(r, "k", BLOCKS, THREADS, words->address);
    rig_expect_finding(r, "global-race", "(8191,0,0)");
    for (uint32_t i = 0; i < WORDS; i++)
        assert_int_equal(words_of(words)[i], i);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(most_goes_to_files_if_they_can_be_made),
                                       RIG_TEST(a_large_launch_with_a_race_updates_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
