/* The tools library and the accepted findings, on programs/like_kokkos.cu. */
#include "command_run.h"

#define KOKKOS(exit_code, which)                                                                   \
    LOCKSTEP(exit_code, "mock", "--out", ".", "--trace", "run.trace",                              \
             installed("tests/like_kokkos"), which)

static void a_trace_has_labels_and_the_names_of_views(void **state)
{
    (void)state;
    KOKKOS(0, "correct");
    assert_holds(read_text("run.trace"), "\"step/diffuse\"");
    assert_holds(read_text("run.trace"), "\"temperature\"");
}

static void an_access_to_either_side_of_a_view_is_out_of_bounds(void **state)
{
    (void)state;
    const char *const sides[] = {"before", "after"};
    for (size_t i = 0; i < LK_COUNT(sides); i++) {
        KOKKOS(1, sides[i]);
        assert_check("findings", "fail", "out-of-bounds");
        assert_holds(last_run.err, "\"temperature\"");
        assert_holds(last_run.err, "\"step/diffuse\"");
    }
}

static void the_tool_adds_no_fence_that_would_hide_a_race(void **state)
{
    (void)state;
    KOKKOS(1, "streams");
    assert_check("findings", "fail", "stream-race");
    assert_holds(last_run.err, "\"produce\"");
    assert_holds(last_run.err, "\"consume\"");
}

static void the_races_of_reduction_and_scan_are_accepted_and_counted(void **state)
{
    (void)state;
    KOKKOS(0, "own_races");
    assert_check("findings", "pass", "none but 4");
    RUN(0, "env", "KOKKOS_TOOLS_LIBS=another_tool.so", "lockstep", "mock",
        installed("tests/like_kokkos"), "own_races");
}

static void no_race_of_the_user_is_accepted(void **state)
{
    (void)state;
    KOKKOS(1, "scratch_race");
    assert_check("findings", "fail", "shared-race");
    KOKKOS(1, "race_in_for");
    assert_check("findings", "fail", "shared-race");
    KOKKOS(1, "team_race");
    assert_check("findings", "fail", "global-race");
    KOKKOS(1, "race_of_teams");
    assert_check("findings", "fail", "global-race");
    KOKKOS(1, "view_race");
    assert_check("findings", "fail", "global-race");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trace_has_labels_and_the_names_of_views),
        cmocka_unit_test(an_access_to_either_side_of_a_view_is_out_of_bounds),
        cmocka_unit_test(the_tool_adds_no_fence_that_would_hide_a_race),
        cmocka_unit_test(the_races_of_reduction_and_scan_are_accepted_and_counted),
        cmocka_unit_test(no_race_of_the_user_is_accepted),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
