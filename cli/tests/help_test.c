/* What every command has in common. */
#include "command_run.h"

static void an_unknown_command_lists_the_known_ones(void **state)
{
    (void)state;
    LOCKSTEP(2, "mocks");
    assert_holds(last_run.err, "unknown or incomplete command 'mocks'");
    assert_holds(last_run.err, "\n  mock ");
}

static void help_shows_options_and_an_example(void **state)
{
    (void)state;
    LOCKSTEP(0, "faults", "--help");
    assert_holds(last_run.out, "--only CALLS");
    assert_holds(last_run.out, "example:\n  lockstep faults");
}

static void a_bad_option_is_named(void **state)
{
    (void)state;
    LOCKSTEP(2, "faults", "--noexec", "--", "true");
    assert_holds(last_run.err, "--noexec");
    LOCKSTEP(2, "faults", "-j", "many", "--", "true");
    assert_holds(last_run.err, "many");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unknown_command_lists_the_known_ones),
        cmocka_unit_test(help_shows_options_and_an_example),
        cmocka_unit_test(a_bad_option_is_named),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
