/* `lockstep mutate`: what becomes of each kind of mutant, and when it refuses to judge. */
#include "command_run.h"

#include <lockstep/text.h>

#define PROGRAM installed("tests/to_mutate")
#define MUTATE(exit_code, ...) LOCKSTEP(exit_code, "mutate", "--out", ".", __VA_ARGS__)

static const json_t *mutants(void)
{
    json_t *check;
    size_t i;
    json_array_foreach (json_object_get(last_result, "checks"), i, check)
        if (json_object_get(check, "mutants"))
            return json_object_get(check, "mutants");
    lk_assert(false, "no check lists the mutants");
    return NULL;
}

static int line_of(const char *comment)
{
    const char *source = read_text(installed("share/lockstep/fixtures/mutate/to_mutate.cu"));
    const char *end = strstr(source, lk_assert_format("/* %s */", comment));
    assert_non_null(end);
    int line = 1;
    for (; source < end; source++)
        line += *source == '\n';
    return line;
}

/* The first of that kind on the line with that comment; NULL for any kind, or if there is none. */
static const json_t *mutant_at(const char *comment, const char *kind)
{
    const int line = line_of(comment);
    json_t *mutant;
    size_t i;
    json_array_foreach (mutants(), i, mutant)
        if (json_number_value(json_object_get(mutant, "line")) == line &&
            (!kind || strcmp(lk_json_text(mutant, "kind"), kind) == 0))
            return mutant;
    return NULL;
}

#define assert_fate(comment, kind, fate)                                                           \
    assert_string_equal(lk_json_text(mutant_at(comment, kind), "outcome"), fate)

static void a_strict_test_catches_all_that_changes_something(void **state)
{
    (void)state;
    MUTATE(0, "--min-score", "1", PROGRAM, "strict");
    assert_true(metric("mutation_score") == 1 && metric("own_score") < 1);
    assert_true(metric("invalid") == 0 && metric("not_judged") == 0);
    assert_holds(last_run.err, "mutants, 0 survived");
    assert_fate("the slope", "constant", "caught by the program");
    assert_fate("the upload", "copy", "caught by the program");
    assert_fate("the download", "copy", "caught by the program");
    assert_fate("the wait", "wait", "caught by the mock");
    assert_holds(lk_json_text(mutant_at("the wait", "wait"), "evidence"), "host-race");
    assert_holds(lk_json_text(mutant_at("the barrier", "barrier"), "outcome"), "caught");
    assert_holds(lk_json_text(mutant_at("needed", "memset"), "outcome"), "caught");
    assert_fate("overwritten", "memset", "unchanged");
    assert_fate("stores what is there", "store", "unchanged");
    assert_true(metric("endless") > 0);
    assert_null(mutant_at("never run", NULL));
}

static void a_survivor_has_its_line_and_its_command(void **state)
{
    (void)state;
    MUTATE(0, "--only", "constant,copy", "--in", "neighbours,solve", PROGRAM, "lax");
    const double caught = metric("caught_by_program") + metric("caught_by_mock");
    assert_true(metric("survived") == 2 && metric("mutation_score") == caught / (caught + 2));
    assert_fate("the download", "copy", "survived");
    assert_holds(last_run.out,
                 lk_assert_format("to_mutate.cu:%d: in neighbours, the constant 3 becomes 6; the "
                                  "host got other values",
                                  line_of("the slope")));
    assert_holds(last_run.out, "slopes[i] = 3.0F * (next - tile[i]);");
    char command[8192];
    snprintf(command, sizeof command, "%s",
             lk_json_text(mutant_at("the slope", "constant"), "repeat"));
    assert_holds(last_run.out, command);
    RUN(1, "sh", "-c", command);
    assert_holds(last_run.out, "the constant 3 becomes 6");
    snprintf(strrchr(command, ' '), 16, " strict");
    RUN(0, "sh", "-c", command);

    MUTATE(1, "--only", "copy", "--min-score", "0.7", PROGRAM, "lax");
    assert_check("mutation score", "fail", "2 caught of the 3");
}

static void list_ids(lk_text *ids)
{
    json_t *mutant;
    size_t i;
    json_array_foreach (mutants(), i, mutant)
        lk_text_printf(ids, "%s ", lk_json_text(mutant, "id"));
}

static void shards_make_up_the_sample_of_their_seed(void **state)
{
    (void)state;
    lk_text whole = {0}, parts = {0}, other = {0};
    MUTATE(0, "--sample", "8", "--seed", "5", "--in", "neighbours", PROGRAM, "strict");
    assert_true(metric("mutants") == 8 && metric("possible_mutants") > 8);
    list_ids(&whole);
    for (int shard = 0; shard < 2; shard++) {
        MUTATE(0, "--sample", "8", "--seed", "5", "--in", "neighbours", "--shard",
               shard ? "2/2" : "1/2", "-j", "1", PROGRAM, "strict");
        list_ids(&parts);
    }
    MUTATE(0, "--sample", "8", "--seed", "6", "--in", "neighbours", PROGRAM, "strict");
    list_ids(&other);
    assert_string_not_equal(whole.data, other.data);
    assert_int_equal(parts.length, whole.length);
    for (char *rest = whole.data; rest && *rest;)
        lk_assert(strstr(parts.data, strsep(&rest, " ")), "a mutant is in no shard");
    lk_text_free(&whole);
    lk_text_free(&parts);
    lk_text_free(&other);
}

static void mutants_reach_a_child_without_an_environment(void **state)
{
    (void)state;
    MUTATE(0, "--only", "copy,store", "--in", "neighbours,solve", "sh", "-c",
           "\"$0\" idle && env -i \"$0\" lax", PROGRAM);
    assert_fate("the upload", "copy", "caught by the program");
    assert_fate("the slope", "store", "survived");
}

static void a_mutant_that_goes_on_and_on_is_ended(void **state)
{
    (void)state;
    MUTATE(0, "--only", "comparison", "--in", "neighbours,count_down", "--sample", "1", "--timeout",
           "60", PROGRAM, "greedy");
    assert_holds(lk_json_text(json_array_get(mutants(), 0), "evidence"), "MiB of memory");
    MUTATE(0, "--only", "memset", "--timeout", "60", PROGRAM, "stubborn");
    assert_true(metric("endless") == 0); /* a call is altered only once */
    MUTATE(0, "--only", "constant", "--in", "neighbours", "--sample", "1", "--timeout", "60",
           PROGRAM, "stubborn");
    assert_true(metric("endless") == 1);
    assert_holds(last_run.out, "was repeated far more often");
}

static void files_are_left_as_a_clean_run_writes_them(void **state)
{
    (void)state;
    MUTATE(0, "--only", "operator", "--in", "neighbours", PROGRAM, "writing");
    assert_true(metric("caught_by_program") > 0);
    assert_string_equal(read_text("sums.txt"), "3 3971\n");
}

static void what_measures_nothing_is_no_pass(void **state)
{
    (void)state;
    MUTATE(1, "sh", "-c", "\"$0\" strict; exit 4", PROGRAM);
    assert_check("clean run", "fail", "exited with 4 although nothing was altered");
    MUTATE(1, installed("libexec/lockstep/planted"), "leaked_buffer", "bug");
    assert_check("clean run", "fail", "leak");
    MUTATE(3, "true");
    assert_holds(last_run.err, "never reached the mock");
    MUTATE(3, PROGRAM, "idle");
    assert_holds(last_run.err, "has no mutant");
    MUTATE(3, "--only", "store", "--in", "keep", PROGRAM, "strict");
    assert_holds(last_run.err, "changed a written byte");
    MUTATE(3, "--only", "store-00000000-1a", PROGRAM, "strict");
    assert_holds(last_run.err, "has no such mutant");
    MUTATE(3, "--only", "store,store-00000000-1a", PROGRAM, "strict");
    assert_holds(last_run.err, "--only store-00000000-1a: the code that ran has no such mutant");
    MUTATE(3, "--in", "neighbours,renamed", PROGRAM, "strict");
    assert_holds(last_run.err, "--in renamed: no source file or function");
    MUTATE(2, "--only", "stores", PROGRAM, "strict");
    assert_holds(last_run.err, "--only stores");
    MUTATE(2, "--no-exec", PROGRAM, "strict");
    MUTATE(2, "--shard", "3/2", PROGRAM, "strict");
}

static void an_unsteady_program_is_not_judged(void **state)
{
    (void)state;
    MUTATE(3, PROGRAM, "unseeded");
    assert_holds(last_run.err, "wrote other bytes in one run than in another");
    /* It would seem to catch every mutant. */
    MUTATE(3, "--only", "store", "sh", "-c", "\"$0\" lax && { mkdir one || mkdir two; }", PROGRAM);
    assert_holds(last_run.err, "it passed, and then exited with 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_strict_test_catches_all_that_changes_something),
        cmocka_unit_test(a_survivor_has_its_line_and_its_command),
        cmocka_unit_test(shards_make_up_the_sample_of_their_seed),
        cmocka_unit_test(mutants_reach_a_child_without_an_environment),
        cmocka_unit_test(a_mutant_that_goes_on_and_on_is_ended),
        cmocka_unit_test(files_are_left_as_a_clean_run_writes_them),
        cmocka_unit_test(what_measures_nothing_is_no_pass),
        cmocka_unit_test(an_unsteady_program_is_not_judged),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
