#include "conformance/harness/harness.h"

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

static int groups_run; /* in this process */

static void count(void)
{
    TELL(++groups_run);
}

static void crash_twice(void)
{
    TELL(1);
    TELL(raise(SIGKILL));
    TELL(2);
    TELL(raise(SIGALRM));
    TELL(3);
}

static void crash_between_queries(void)
{
    TELL(4);
    (void)raise(SIGKILL);
}

static bool is_usable(void)
{
    return groups_run < 2;
}

static void a_crash_costs_one_answer_and_a_spent_process_is_replaced(void **state)
{
    (void)state;
    const probe_group groups[] = {
        {"a", count}, {"b", count}, {"c", count}, {"d", crash_twice}, {"e", crash_between_queries},
        {"f", count}};
    FILE *printed = tmpfile();
    const int out = dup(STDOUT_FILENO);
    if (!printed || out < 0 || fflush(stdout) != 0 || dup2(fileno(printed), STDOUT_FILENO) < 0)
        abort();
    const int result = probe_main(groups, 6, is_usable, (char *[]){"probe", NULL});
    dup2(out, STDOUT_FILENO);
    close(out);
    char text[512] = "";
    assert_true(pread(fileno(printed), text, sizeof text - 1, 0) > 0);
    (void)fclose(printed);
    assert_string_equal(text, "lockstep-answers 1\n"
                              "a: ++groups_run -> 1\nb: ++groups_run -> 2\nc: ++groups_run -> 1\n"
                              "d: 1 -> 1\nd: raise(SIGKILL) -> a crash\nd: 2 -> 2\n"
                              "d: raise(SIGALRM) -> a hang\nd: 3 -> 3\n"
                              "e: 4 -> 4\ne: could not be finished\nf: ++groups_run -> 1\n");
    assert_int_equal(result, EXIT_FAILURE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crash_costs_one_answer_and_a_spent_process_is_replaced)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
