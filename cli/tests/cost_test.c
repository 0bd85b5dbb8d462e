/* `lockstep mock --cost`, and the timing commands on its files. */
#include "command_run.h"

#include <sys/stat.h>

#define CHANGES installed("libexec/lockstep/cost_changes")

#define KERNEL(name, loads, more)                                                                  \
    "{\"name\": \"" name "\", \"launches\": 4, \"global_load_sectors\": " #loads                   \
    ", \"global_store_sectors\": 1000" more "}"
#define COSTS(kernels) "{\"version\": 1, \"kernels\": [" kernels "]}"
#define LINE(number, text, loads)                                                                  \
    "{\"file\": \"/src/k.cu\", \"line\": " #number ", \"text\": \"" text                           \
    "\", \"global_load_sectors\": " #loads "}"

static void processes_add_up_and_threads_change_nothing(void **state)
{
    (void)state;
    LOCKSTEP(0, "mock", "--threads", "1", "--cost", "one.json", "--", CHANGES, "none", "256", "1");
    LOCKSTEP(0, "mock", "--threads", "3", "--cost", "three.json", "--", CHANGES, "none", "256",
             "1");
    RUN(0, "cmp", "one.json", "three.json");
    LOCKSTEP(0, "mock", "--cost", "two.json", "--", "sh", "-c", "\"$0\" & \"$0\" padding; wait",
             CHANGES);
    assert_holds(read_text("two.json"),
                 "\"launches\": 32,\n  \"synchronisations\": 2,\n  \"allocations\": 6,");
    assert_holds(read_text("two.json"), "\"name\": \"diffuse\"");
    assert_holds(read_text("two.json"),
                 "\"launches\": 8,\n   \"threads\": 131072,\n   \"global_load_sectors\": 88064,");
    assert_holds(read_text("two.json"),
                 "\"name\": \"transpose(version<3>, int, float*, float const*)\"");
}

static void an_unfinished_run_never_passes(void **state)
{
    (void)state;
    LOCKSTEP(0, "mock", "--cost", "base.json", "--", installed("tests/covered"));
    LOCKSTEP(1, "mock", "--cost", "new.json", "--", installed("tests/covered"), "abort");
    LOCKSTEP(1, "timing", "compare", "base.json", "new.json");
    assert_holds(last_run.out, "new.json is of a run that did not finish");
    LOCKSTEP(3, "timing", "compare", "new.json", "base.json");
}

static void compare(int exit_code, const char *base, const char *next)
{
    write_text("base.json", base);
    write_text("new.json", next);
    LOCKSTEP(exit_code, "timing", "compare", "--out", ".", "base.json", "new.json");
}

static void the_line_that_grew_is_blamed_though_lines_move(void **state)
{
    (void)state;
    compare(1,
            COSTS(KERNEL("k", 1000, ", \"lines\": [" LINE(5, "a", 100) "," LINE(6, "b", 900) "]")),
            COSTS(KERNEL("k", 1100,
                         ", \"lines\": [" LINE(6, "a", 200) "," LINE(7, "reworded", 900) "]")));
    assert_check("k", "fail", "global_load_sectors 1000 to 1100 (+10.0%), at /src/k.cu:6");
    LOCKSTEP(0, "timing", "compare", "--threshold", "10", "base.json", "new.json");
    LOCKSTEP(0, "timing", "compare", "--metric", "global_store_sectors", "base.json", "new.json");
    LOCKSTEP(0, "timing", "compare", "--out", ".", "new.json", "base.json");
    assert_check("k", "pass", "cheaper");
}

static void renaming_or_adding_a_kernel_hides_nothing(void **state)
{
    (void)state;
    compare(0, COSTS(KERNEL("k", 1000, "")), COSTS(KERNEL("m", 1000, "")));
    compare(1, COSTS(KERNEL("k", 1000, "")), COSTS(KERNEL("m", 2000, "")));
    assert_check("m in place of k", "fail", "1000 to 2000");
    compare(1, COSTS(KERNEL("k", 1000, "")), COSTS(KERNEL("k", 1000, "") "," KERNEL("m", 500, "")));
    assert_check("all kernels", "fail", "1000 to 1500");
    compare(1, COSTS(KERNEL("k", 1000, "") "," KERNEL("m", 500, "")), COSTS(KERNEL("k", 1000, "")));
    assert_check("m", "fail", "vanished");
}

#define COUNT(key, amount) ", \"" #key "\": " #amount

static void an_access_may_grow_to_save_more_of_another(void **state)
{
    (void)state;
    const char *scattering = COSTS(
        KERNEL("k", 1000, COUNT(global_load_bytes_needed, 32000) COUNT(global_atomics, 9000)));
    compare(
        0, scattering,
        COSTS(KERNEL("k", 1000, COUNT(shared_atomics, 9000) COUNT(shared_bank_conflicts, 500))));
    compare(0, scattering, COSTS(KERNEL("k", 3000, COUNT(global_load_bytes_needed, 96000))));
    compare(1, scattering, COSTS(KERNEL("k", 3000, COUNT(global_load_bytes_needed, 32000))));
    assert_check("k", "fail", "of which 33% is needed");
    compare(1, scattering, COSTS(KERNEL("k", 1000, COUNT(shared_bank_conflicts, 9000))));
    assert_check("k", "fail", "shared_bank_conflicts 0 to 9000");
}

#define WAITS(after, within)                                                                       \
    "{\"version\": 1, \"program\": {\"copies\": 4" COUNT(synchronisations, after)                  \
        COUNT(blocking_copies, within) "}, \"kernels\": [" KERNEL("k", 1, "") "]}"

static void a_copy_that_blocks_is_a_wait(void **state)
{
    (void)state;
    compare(1, WAITS(1, 0), WAITS(1, 4));
    assert_check("program", "fail", "blocking_copies 0 to 4");
    compare(0, WAITS(5, 0), WAITS(1, 4));
    compare(0, WAITS(1, 4), WAITS(5, 0));
    compare(1, WAITS(1, 4), WAITS(5, 4));
}

static void spills_that_have_become_unknown_are_no_pass(void **state)
{
    (void)state;
    const char *known = COSTS(KERNEL("k", 1000, COUNT(spill_bytes, 0)));
    compare(3, known, COSTS(KERNEL("k", 1000, COUNT(spill_bytes, null))));
    assert_holds(last_run.err, "new.json lacks the spills");
    LOCKSTEP(0, "timing", "compare", "--metric", "launches", "base.json", "new.json");
    compare(1, known, COSTS(KERNEL("k", 2000, COUNT(spill_bytes, null))));
}

static void bad_files_are_refused(void **state)
{
    (void)state;
    compare(2, COSTS(KERNEL("k", 1, "")), "{\"version\": 2, \"kernels\": []}");
    assert_holds(last_run.err, "version");
    compare(2, COSTS(KERNEL("k", 1, "")), COSTS(KERNEL("k", -1, "")));
    assert_holds(last_run.err, "kernels[0].global_load_sectors");
    compare(2, COSTS(KERNEL("k", 1, "")), COSTS("{\"name\": \"k\"}"));
    assert_holds(last_run.err, "global_load_sectors");
    compare(2, COSTS(KERNEL("k", 1, "")), "name,runtime_s\nk,1\n");
    assert_holds(last_run.err, "base.json is a file of costs, but");
    LOCKSTEP(2, "timing", "trend", "base.json", "new.json");
    assert_holds(last_run.err, "base.json has counts, but new.json has times");
}

static void a_history_catches_creep_until_it_is_accepted(void **state)
{
    (void)state;
    mkdir("nights", 0777);
    write_text("nights/2027-01-01.json", COSTS(KERNEL("k", 1000, "")));
    LOCKSTEP(3, "timing", "trend", "nights");
    write_text("nights/2027-01-02@abcd12.json", COSTS(KERNEL("k", 1040, "")));
    LOCKSTEP(0, "timing", "trend", "nights");
    write_text("nights/2027-01-03.json", COSTS(KERNEL("k", 1080, "")));
    LOCKSTEP(1, "timing", "trend", "--out", ".", "nights");
    assert_check("k", "fail", "since 2027-01-02 (commit abcd12): global_load_sectors 1000 to 1080");
    write_text("ok.json", "{\"accepted\": [{\"benchmark\": \"k\", \"date\": \"2027-01-03\"}]}");
    LOCKSTEP(0, "timing", "trend", "--accepted", "ok.json", "nights");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(processes_add_up_and_threads_change_nothing),
        cmocka_unit_test(an_unfinished_run_never_passes),
        cmocka_unit_test(the_line_that_grew_is_blamed_though_lines_move),
        cmocka_unit_test(renaming_or_adding_a_kernel_hides_nothing),
        cmocka_unit_test(an_access_may_grow_to_save_more_of_another),
        cmocka_unit_test(a_copy_that_blocks_is_a_wait),
        cmocka_unit_test(spills_that_have_become_unknown_are_no_pass),
        cmocka_unit_test(bad_files_are_refused),
        cmocka_unit_test(a_history_catches_creep_until_it_is_accepted)};
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
