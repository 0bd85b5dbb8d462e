/* Results and findings do not depend on the host threads. */
#include "rig.h"

#include <dirent.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define NUMBER "mov.u32 %r9, %ctaid.x; mad.lo.u32 %r8, %r9, 128, %t;"

/* The first block takes so long that other host threads run the next ones before their turn. */
#define DELAY                                                                                      \
    "setp.ne.u32 %p0, %r9, 0; @%p0 bra on; mov.u32 %r0, 0; again: add.u32 %r0, %r0, 1; "           \
    "setp.lt.u32 %p0, %r0, 100000; @%p0 bra again; on:"

static void atomic_sums_keep_their_order(void **state)
{
    rig *r = *state;
    uint32_t first[8];
    rig_load_body(r, "",
                  NUMBER
                  "add.u32 %r0, %r8, 1; cvt.rn.f32.u32 %f0, %r0; rcp.rn.f32 %f0, %f0;"
                  "rem.u32 %r1, %r0, 7; mad.wide.u32 %d0, %r1, 4, %a; red.global.add.f32 [%d0], "
                  "%f0; red.global.add.f32 [%a+28], %f0;");
    for (unsigned threads = 1; threads <= 4; threads++) {
        const lk_region *sums = rig_zeros(r, sizeof first);
        r->settings.host_threads = threads;
        rig_run(r, "k", 8000, 128, sums->address);
        assert_true(r->outcome.took_fast_path);
        if (threads == 1)
            memcpy(first, sums->data, sizeof first);
        assert_memory_equal(sums->data, first, sizeof first);
    }
}

static void tickets_keep_their_order(void **state)
{
    enum { BLOCKS = 6000, WORDS = 128 * BLOCKS };
    rig *r = *state;
    rig_load_body(r, "",
                  NUMBER "atom.global.add.u32 %r0, [%b], 1; mad.wide.u32 %d8, %r8, 4, %a; "
                         "st.global.u32 [%d8], %r0;");
    for (unsigned threads = 1; threads <= 3; threads += 2) {
        const lk_region *drawn = rig_zeros(r, (size_t)4 * WORDS);
        r->settings.host_threads = threads;
        rig_run(r, "k", BLOCKS, 128, drawn->address, rig_zeros(r, 4)->address);
        assert_true(r->outcome.took_fast_path);
        for (uint32_t i = 0; i < WORDS; i++)
            assert_int_equal(words_of(drawn)[i], i);
    }
}

/* The block that draws the number of the last stores its own. After two launches from zero the
 * tickets are foretold, and a counter that starts elsewhere shows that to be wrong. */
static void a_counter_that_was_not_reset_is_followed(void **state)
{
    enum { BLOCKS = 8000 };
    static const uint32_t starts[] = {0, 0, 0, 500, 0, 0, BLOCKS, 0, 0, BLOCKS - 10};
    rig *r = *state;
    r->settings.host_threads = 4;
    rig_load_body(r, "",
                  NUMBER DELAY
                  "bar.sync 0; setp.ne.u32 %p0, %t, 0; @%p0 ret; atom.global.add.u32 %r0, [%b], 1;"
                  "setp.eq.u32 %p0, %r0, 7999; @%p0 st.global.u32 [%a], %r9;");
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++) {
        const lk_region *last = rig_zeros(r, 4), *counter = rig_buffer(r, 4, &starts[i]);
        rig_run(r, "k", BLOCKS, 128, last->address, counter->address);
        assert_true(r->outcome.took_fast_path);
        assert_int_equal(*words_of(counter), starts[i] + BLOCKS);
        assert_int_equal(*words_of(last), starts[i] < BLOCKS ? BLOCKS - 1 - starts[i] : 0);
    }
}

/* Each host thread would come to have records of every page. The clock takes the plain path. */
static void a_wide_scatter_is_made_once(void **state)
{
    enum { PAGES = 1 << 15, BLOCKS = 8192 };
    rig *r = *state;
    lk_region *words = rig_zeros(r, (size_t)PAGES * LK_PAGE_BYTES);
    r->settings.host_threads = 16;
    for (uint32_t round = 1; round <= 2; round++) {
        rig_load_format(
            r, "",
            "%s mul.lo.u32 %%r0, %%r8, 2654435761; and.b32 %%r0, %%r0, %d; mad.wide.u32 "
            "%%d0, %%r0, 128, %%a; ld.global.u32 %%r1, [%%d0]; add.u32 %%r1, %%r1, 1; "
            "st.global.u32 [%%d0], %%r1;",
            round == 1 ? NUMBER : NUMBER "mov.u32 %r2, %clock;", 128 * BLOCKS - 1);
        rig_run(r, "k", BLOCKS, 128, words->address);
        rig_expect_clean(r);
        assert_int_equal(r->outcome.took_fast_path, round == 1);
        assert_int_equal(lk_byte_set_count(&r->outcome.footprint.uses[0].written),
                         4 * 128 * BLOCKS);
        for (size_t i = 0; i < words->size / 4; i += 32)
            assert_int_equal(words_of(words)[i], round);
    }
}

static unsigned count_threads(void)
{
    unsigned count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *each; tasks && (each = readdir(tasks)) != NULL;)
        count += each->d_name[0] != '.';
    if (tasks)
        closedir(tasks);
    return count;
}

static bool numbers_its_words(rig *r)
{
    enum { BLOCKS = 20000, WORDS = 128 * BLOCKS };
    const lk_region *words = rig_buffer(r, (size_t)4 * WORDS, NULL);
    bool right = rig_try_run(r, "k", BLOCKS, 128, RIG_ARGUMENTS(words->address)) == LK_OK;
    for (uint32_t i = 0; i < WORDS; i += 1021)
        right &= words_of(words)[i] == i;
    return right;
}

static void threads_end_by_themselves_and_a_child_starts_its_own(void **state)
{
    rig *r = *state;
    r->settings.host_threads = 3;
    rig_load_body(r, "", NUMBER "mad.wide.u32 %d8, %r8, 4, %a; st.global.u32 [%d8], %r8;");
    assert_true(numbers_its_words(r));
    const pid_t child = fork();
    if (child == 0)
        _exit(!numbers_its_words(r));
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_true(numbers_its_words(r));
    for (int looks = 0; looks < 5000 && count_threads() > 1; looks++)
        usleep(1000);
    assert_int_equal(count_threads(), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(atomic_sums_keep_their_order), RIG_TEST(tickets_keep_their_order),
        RIG_TEST(a_counter_that_was_not_reset_is_followed), RIG_TEST(a_wide_scatter_is_made_once),
        RIG_TEST(threads_end_by_themselves_and_a_child_starts_its_own)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
