/* Feeds the readers of users' files with damaged input. Whatever it is, they must end in a verdict
 * or in an error that names the file, and a file must never be found to differ from itself.
 *
 * As a test, it runs the inputs that once broke a reader, and seeded mutations of the fixtures.
 * With -DLOCKSTEP_LIBFUZZER it is a libFuzzer target; tools/fuzz.sh builds and runs that. */
#include <lockstep/compare_files.h>
#include <lockstep/file.h>
#include <lockstep/npy.h>
#include <lockstep/profile.h>
#include <lockstep/random.h>
#include <lockstep/result_file.h>
#include <lockstep/scratch.h>
#include <lockstep/timing_check.h>
#include <lockstep/timing_compare.h>
#include <lockstep/timing_trend.h>

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* An input's first byte chooses its reader. */
enum { EVENTS = 'e', SCHEMA = 's', PROFILE = 'p', BENCHMARKS = 'b', ARRAYS = 'a', HISTORY = 'h' };

static const char input[] = "input.csv";
static lk_path scratch, steps_csv;

static void remove_scratch(void)
{
    lk_scratch_remove(&scratch);
}

static bool prepare(void)
{
    return lk_path_installed(&steps_csv, "share/lockstep/fixtures/timing/steps.csv", NULL) ==
               LK_OK &&
           lk_scratch_create(&scratch, NULL) == LK_OK && atexit(remove_scratch) == 0;
}

static lk_status run_reader(int reader, const char *path, lk_text *listing, lk_result *result,
                            lk_error *err)
{
    const lk_profile_options profile = {.top = 25, .merge = true};
    switch (reader) {
    case EVENTS:
        return lk_timing_check(path, &(lk_timing_check_options){4, NULL, "e-", true, true, 0},
                               listing, result, err);
    case SCHEMA:
        return lk_timing_check(steps_csv.text, &(lk_timing_check_options){3, .schema = path},
                               listing, result, err);
    case PROFILE:
        return lk_profile_show(path, profile, listing, result, err);
    case BENCHMARKS:
        return lk_timing_compare(path, path, 0.05, (lk_benchmark_choice){0}, result, err);
    case HISTORY:
        return lk_timing_trend(&path, 1, &(lk_trend_options){.threshold = 0.05, .charts = true},
                               result, err);
    default:
        return lk_compare_files(path, path, &(lk_compare_files_options){.pictures = false}, listing,
                                result, err);
    }
}

static double metric(lk_result *result, const char *name)
{
    return json_number_value(
        json_object_get(json_object_get(lk_result_json(result), "metrics"), name));
}

static const char *complaint_about(int reader, lk_status status, lk_result *result,
                                   const lk_error *err)
{
    if (status == LK_ERR_INPUT || status == LK_ERR_IO)
        return strstr(err->message, input) ? NULL : "the error does not name the file";
    if (status != LK_OK)
        return (reader == BENCHMARKS || reader == HISTORY) && status == LK_ERR_UNAVAILABLE
                   ? NULL
                   : "an unexpected status";
    if (lk_result_exit_code(result) > 1)
        return "there is neither a verdict nor an error";
    if ((reader == BENCHMARKS && lk_result_count(result, LK_FAIL) > 0) ||
        metric(result, "value_mismatches") + metric(result, "nan_mask_mismatches") > 0)
        return "the file differs from itself";
    if (reader == PROFILE && !(metric(result, "kernels") > 0))
        return "a profile with no kernel was accepted";
    return NULL;
}

/* NULL, or what went wrong. `outcome` gets the status and the message. */
static const char *feed(const uint8_t *bytes, size_t size, lk_error *outcome)
{
    lk_path path;
    *outcome = (lk_error){0};
    if (lk_path_format(&path, outcome, "%s/%s", scratch.text, input) != LK_OK)
        return "no path for the input";
    /* Some file systems flush a file that is renamed over another. */
    (void)unlink(path.text);
    lk_result *result = lk_file_write(path.text, bytes + 1, size - 1, outcome) == LK_OK
                            ? lk_result_create("fuzz")
                            : NULL;
    if (!result)
        return "the input could not be written";
    lk_text listing = {0};
    outcome->status = run_reader(bytes[0], path.text, &listing, result, outcome);
    const char *complaint = complaint_about(bytes[0], outcome->status, result, outcome);
    lk_text_free(&listing);
    lk_result_destroy(result);
    return complaint;
}

#ifdef LOCKSTEP_LIBFUZZER

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (!scratch.text[0] && !prepare())
        abort();
    lk_error outcome;
    const char *complaint = size > 0 ? feed(bytes, size, &outcome) : NULL;
    if (complaint) {
        fprintf(stderr, "%s: %s\n", complaint, outcome.message);
        abort();
    }
    return 0;
}

#else

#include <lockstep/assert.h>

#include <glob.h>

enum { MOST_BYTES = 8192, MUTANTS = 100 };

typedef struct {
    uint8_t bytes[2 * MOST_BYTES];
    size_t size;
} sample;

static void mutate(sample *s, lk_random *random)
{
    static const char *const words[] = {
        "\"", ",",     ";",    "\n", "\r",  "-",  "(", "nan",
        " ",  "1e999", "null", "[",  "{\"", "\\", ".", "99999999999999999999"};
    const size_t at = 1 + lk_random_below(random, s->size), after = s->size - at;
    const size_t span = lk_random_below(random, (after < 40 ? after : 40) + 1);
    const char *word = words[lk_random_below(random, LK_COUNT(words))];
    switch (lk_random_below(random, 8)) {
    case 0:
        s->size = at;
        break;
    case 1:
    case 2:
        memmove(s->bytes + at, s->bytes + at + span, after - span);
        s->size -= span;
        break;
    case 3:
        memmove(s->bytes + at + span, s->bytes + at, after);
        s->size += span;
        break;
    case 4:
    case 5:
        s->bytes[at] = (uint8_t)lk_random_next(random);
        break;
    default:
        memmove(s->bytes + at + strlen(word), s->bytes + at, after);
        for (size_t i = 0; word[i]; i++, s->size++)
            s->bytes[at + i] = (uint8_t)word[i];
    }
}

/* Returns how many mutants were refused. */
static size_t feed_mutants(int reader, const char *path)
{
    static sample original, mutant;
    FILE *file = fopen(path, "rb");
    lk_assert(file, "cannot open %s", path);
    original.bytes[0] = (uint8_t)reader;
    original.size = 1 + fread(original.bytes + 1, 1, MOST_BYTES, file);
    fclose(file);
    size_t refused = 0;
    for (uint64_t seed = 0; seed < MUTANTS; seed++) {
        lk_random random = {seed + original.size};
        mutant = original;
        for (uint64_t edit = 0; edit <= seed % 3; edit++)
            mutate(&mutant, &random);
        lk_error outcome;
        const char *complaint = feed(mutant.bytes, mutant.size, &outcome);
        lk_assert(!complaint, "%s, mutant %d: %s: %s", path, (int)seed, complaint, outcome.message);
        refused += outcome.status != LK_OK;
    }
    return refused;
}

static void mutated_fixtures_end_in_a_verdict_or_a_clear_error(void **state)
{
    (void)state;
    static const struct {
        int reader;
        const char *pattern;
    } families[] = {
        {EVENTS, "timing/*.csv"},     {SCHEMA, "timing/*.schema.json"},    {PROFILE, "profiles/*"},
        {BENCHMARKS, "benchmarks/*"}, {HISTORY, "benchmarks/history.csv"}, {ARRAYS, "arrays/*"},
        {BENCHMARKS, "timing/*.csv"}};
    for (size_t i = 0; i < LK_COUNT(families); i++) {
        lk_path folder, pattern;
        glob_t found;
        lk_assert_ok(lk_path_installed(&folder, "share/lockstep/fixtures", LK_ERR));
        lk_assert_ok(lk_path_format(&pattern, LK_ERR, "%s/%s", folder.text, families[i].pattern));
        assert_int_equal(glob(pattern.text, 0, NULL, &found), 0);
        for (size_t k = 0; k < found.gl_pathc; k++)
            (void)feed_mutants(families[i].reader, found.gl_pathv[k]);
        globfree(&found);
    }
}

static void mutated_array_files_are_mostly_refused(void **state)
{
    (void)state;
    float values[6] = {1, 2, 3, 4, 5, 6};
    const lk_array array = lk_array_view("u", LK_FLOAT32, 2, (size_t[]){2, 3}, values);
    lk_path path;
    lk_assert_ok(lk_path_format(&path, LK_ERR, "%s/original", scratch.text));
    lk_assert_ok(lk_npy_write(path.text, &array, LK_ERR));
    assert_true(feed_mutants(ARRAYS, path.text) >= MUTANTS / 2);
    lk_assert_ok(lk_npz_write(path.text, &array, 1, LK_ERR));
    assert_true(feed_mutants(ARRAYS, path.text) >= MUTANTS / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mutated_fixtures_end_in_a_verdict_or_a_clear_error),
        cmocka_unit_test(mutated_array_files_are_mostly_refused),
    };
    return prepare() ? cmocka_run_group_tests(tests, NULL, NULL) : 1;
}

#endif
