/* Joining results: what must not pass, and that users' words stay words. */
#include <lockstep/input.h>
#include <lockstep/random.h>
#include <lockstep/report.h>
#include <lockstep/result_file.h>
#include <lockstep/scratch.h>

#include <jansson.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define REPORT(...) report((const char *[]){__VA_ARGS__, NULL})

static lk_path scratch;
static lk_text html, markdown, junit;

static int enter_scratch(void **state)
{
    (void)state;
    return lk_scratch_create(&scratch, NULL) != LK_OK || chdir(scratch.text) != 0;
}

static void forget_pages(void)
{
    lk_text_free(&html);
    lk_text_free(&markdown);
    lk_text_free(&junit);
}

static int leave_scratch(void **state)
{
    (void)state;
    forget_pages();
    lk_scratch_remove(&scratch);
    return chdir("/");
}

static lk_result *job(lk_check_status status, const char *message)
{
    lk_result *result = lk_result_create("gates");
    lk_result_check(result, "a/gate", status, "%s", message);
    return result;
}

static void store(const char *folder, lk_result *result)
{
    assert_int_equal(lk_result_write_folder(result, folder, NULL), LK_OK);
    lk_result_destroy(result);
}

static void store_shard(const char *folder, const char *shard, const char *commit,
                        lk_check_status status)
{
    lk_result *result = job(status, "why");
    lk_result_context(result, "shard", "%s", shard);
    lk_result_context(result, "plan", "mock-1");
    lk_result_context(result, "commit", "%s", commit);
    lk_result_context(result, "whole", "lockstep gates --device mock");
    store(folder, result);
}

static int report(const char *const *paths)
{
    size_t count = 0;
    while (paths[count])
        count++;
    lk_result *whole = lk_result_create("report");
    assert_int_equal(lk_report_make(paths, count, "out", whole, NULL), LK_OK);
    const int code = lk_result_exit_code(whole);
    store("out", whole);
    forget_pages();
    assert_int_equal(lk_input_read("out/report.html", 1 << 24, &html, NULL), LK_OK);
    assert_int_equal(lk_input_read("out/summary.md", 1 << 24, &markdown, NULL), LK_OK);
    assert_int_equal(lk_input_read("out/junit.xml", 1 << 24, &junit, NULL), LK_OK);
    return code;
}

static const char *find(const lk_text *page, const char *words)
{
    const char *at = strstr(page->data, words);
    if (!at)
        fail_msg("expected '%s' in: %s", words, page->data);
    return at;
}

static void a_pass_shows_its_origin_and_its_skips(void **state)
{
    (void)state;
    lk_result *result = job(LK_PASS, "");
    lk_result_check(result, "a/other", LK_SKIP, "no moon tonight");
    lk_result_context(result, "device", "H100");
    lk_result_context(result, "driver", "580.1");
    lk_result_context(result, "commit", "abc123");
    store("night/gpu", result);
    assert_int_equal(REPORT("."), 0);
    assert_int_equal(REPORT(".", "night"), 0); /* neither the old report nor a job counts twice */
    find(&markdown, "# Lockstep: Passed\n\n1 passed, 0 failed, 1 skipped");
    const char *const facts[] = {"no moon tonight", "H100", "580.1", "abc123"};
    for (size_t i = 0; i < LK_COUNT(facts); i++) {
        find(&html, facts[i]);
        find(&markdown, facts[i]);
    }
}

static void failures_come_first_with_the_command_that_repeats_them(void **state)
{
    (void)state;
    store("a", job(LK_PASS, "all well"));
    lk_result *result = job(LK_FAIL, "cell 7 differs");
    lk_result_context(result, "repeat", "lockstep parity case.json");
    store("b", result);
    assert_int_equal(REPORT("a", "b"), 1);
    assert_true(find(&html, "<pre>cell 7 differs") < find(&html, "lockstep parity case.json"));
    assert_true(find(&html, "lockstep parity case.json") < find(&html, "all well"));
    find(&markdown, "    lockstep parity case.json\n");
    find(&junit, "<failure message=\"cell 7 differs\"");
}

static void a_missing_shard_fails_and_a_stale_one_cannot_replace_it(void **state)
{
    (void)state;
    store_shard("s/1", "1/3", "new", LK_PASS);
    store_shard("s/3", "3/3", "new", LK_PASS);
    store_shard("s/3-again", "3/3", "new", LK_PASS);
    assert_int_equal(REPORT("s"), 1);
    find(&markdown, "lockstep gates --device mock --shard 2/3");
    store_shard("s/2", "2/3", "old", LK_PASS);
    assert_int_equal(REPORT("s"), 1);
    store_shard("s/2", "2/3", "new", LK_SKIP);
    assert_int_equal(REPORT("s"), 0);
}

static void a_job_of_another_commit_is_not_a_pass(void **state)
{
    (void)state;
    store_shard("commits/mock", "1/1", "abc-dirty", LK_PASS);
    store_shard("commits/node", "1/1", "unknown", LK_PASS);
    store_shard("commits/gpu", "1/1", "abcd", LK_PASS);
    assert_int_equal(REPORT("commits"), 3);
    find(&html, "commits/gpu is of commit abcd, but commits/mock is of abc-dirty");
    find(&markdown, "is of commit abcd");
    store_shard("commits/gpu", "1/1", "abc", LK_PASS);
    assert_int_equal(REPORT("commits"), 0);
}

static void what_was_not_judged_is_not_a_pass(void **state)
{
    (void)state;
    store("good", job(LK_PASS, ""));
    store("skipped", job(LK_SKIP, "no GPU"));
    assert_int_equal(REPORT("good", "skipped"), 3);
    find(&junit, "<error ");
    lk_result *optional = job(LK_SKIP, "no GPU");
    json_object_set_new(lk_result_json(optional), "may_skip", json_true());
    store("optional", optional);
    assert_int_equal(REPORT("good", "optional"), 0);
    assert_int_equal(REPORT("optional"), 3);
    assert_int_equal(REPORT("good", "absent"), 2);
    assert_int_equal(lk_folder_create("empty", NULL), LK_OK);
    assert_int_equal(REPORT("good", "empty"), 2);
    find(&html, "empty holds no job");

    const char *const broken[][2] = {
        {"{\"schema_version\": 1, \"chec", "result.json:1:"},
        {"{\"schema_version\": 2, \"checks\": []}", "schema_version 2"},
        {"{\"schema_version\": 1, \"checks\": [], \"verdict\": \"pass\"}", "does not follow"},
        {"{\"schema_version\": 1, \"checks\": [7], \"verdict\": \"fail\"}", "needs a name"}};
    for (size_t i = 0; i < LK_COUNT(broken); i++) {
        assert_int_equal(
            lk_file_write("empty/result.json", broken[i][0], strlen(broken[i][0]), NULL), LK_OK);
        assert_int_equal(REPORT("good", "empty"), 2);
        find(&html, broken[i][1]);
    }
}

static void the_report_does_not_overwrite_a_job(void **state)
{
    (void)state;
    store("out", job(LK_PASS, ""));
    lk_result *whole = lk_result_create("report");
    assert_int_equal(lk_report_make((const char *[]){"out"}, 1, "out", whole, NULL),
                     LK_ERR_ARGUMENT);
    lk_result_destroy(whole);
    assert_int_not_equal(access("out/report.html", F_OK), 0);
}

/* One exhibit of each kind; every string in them is "@". */
static const char *const samples[][2] = {
    {"table", "{\"columns\": [\"@\", \"Ratio\", \"Low\", \"High\", \"Verdict\", \"%\"],"
              " \"rows\": [[\"@\", 1.2, 1.1, 1.3, \"@\", 40]], \"caption\": \"@\"}"},
    {"picture", "{\"png\": \"@\"}"},
    {"series", "{\"x_label\": \"@\", \"x\": [0, 1, 2], \"lines\": {\"@\": [1, 5, 2]}}"},
    {"timeline", "{\"streams\": [\"@\"], \"buffers\": [\"@\"], \"ops\": [{\"label\": \"@\","
                 " \"text\": \"@\", \"kind\": \"@\", \"stream\": \"@\", \"writes\": [\"@\"]}, {}],"
                 " \"waits\": [{\"from\": 0, \"to\": 1}],"
                 " \"races\": [{\"from\": 0, \"to\": 1, \"buffer\": \"@\", \"text\": \"@\"}]}"}};

static void add_samples(lk_result *result, const char *words)
{
    for (size_t i = 0; i < LK_COUNT(samples); i++) {
        lk_text text = {0};
        for (const char *at = samples[i][1]; *at; at++)
            lk_text_append(&text, *at == '@' ? words : at, *at == '@' ? strlen(words) : 1);
        lk_result_exhibit(result, samples[i][0], words, json_loads(text.data, 0, NULL));
        lk_text_free(&text);
    }
}

static void users_words_stay_text(void **state)
{
    (void)state;
    const char *words = "'><script>|[a](b)";
    lk_result *result = job(LK_FAIL, "<script>\xff\x01");
    lk_result_check(result, words, LK_SKIP, "%s", words);
    lk_result_finding(result, words, "%s", words);
    lk_result_context(result, "device", "%s", words);
    lk_result_metric(result, words, 1);
    add_samples(result, words);
    store(words, result);
    assert_int_equal(REPORT(words), 1);
    assert_null(strstr(html.data, "<script"));
    assert_null(strstr(junit.data, "<script"));
    assert_null(strstr(html.data, "cannot draw"));
    assert_null(strstr(markdown.data, "|[a]"));
    find(&html, "class=\"race\"");
    find(&html, "class=\"spread\"");
    find(&html, "class=\"line\"");
}

static void damage(json_t *value, lk_random *random)
{
    static const char *const strays[] = {
        "null", "[]", "{}", "\"\"", "-1", "0", "1e308", "-1e308", "1e-320", "9000000000000000000"};
    const char *key;
    size_t index;
    json_t *child;
    json_array_foreach (value, index, child) {
        damage(child, random);
        const size_t stray = lk_random_below(random, 8 * LK_COUNT(strays));
        if (stray < LK_COUNT(strays))
            json_array_set_new(value, index, json_loads(strays[stray], JSON_DECODE_ANY, NULL));
    }
    json_object_foreach (value, key, child) {
        damage(child, random);
        const size_t stray = lk_random_below(random, 8 * LK_COUNT(strays));
        if (stray < LK_COUNT(strays))
            json_object_set_new(value, key, json_loads(strays[stray], JSON_DECODE_ANY, NULL));
    }
}

static void damaged_exhibits_do_not_stop_the_report(void **state)
{
    (void)state;
    lk_random random = {9};
    lk_result *result = job(LK_FAIL, "still shown");
    for (int i = 0; i < 500; i++)
        add_samples(result, "x");
    damage(json_object_get(lk_result_json(result), "exhibits"), &random);
    store("job", result);
    assert_int_equal(REPORT("job"), 1);
    find(&html, "still shown");
    find(&html, "</html>");
}

static void the_page_shows_what_matters_and_folds_the_rest(void **state)
{
    (void)state;
    lk_result *run = lk_result_create("run");
    lk_result_check(run, "health", LK_PASS, "fine");
    double x[50], y[50];
    lk_exhibit *table = lk_result_table(run, "Differences in u", "ULP apart|Values");
    for (int i = 0; i < 50; i++) {
        x[i] = i;
        y[i] = i == 1 ? 900 : 3 + i % 2;
        lk_result_metric(run, (char[]){'m', (char)('a' + i % 20), '\0'}, i);
        lk_exhibit_row(table, "sf", "1", 1.0);
    }
    lk_exhibit_line(lk_result_series(run, "Forces", "time", x, 50, 1), "cd", y, 50, 1);
    store("far/down/wake", run);
    store("far/down/mock/1", job(LK_PASS, ""));
    assert_int_equal(REPORT("far"), 0);
    static const char *const parts[] = {"<h3>wake <small></small></h3><dl class=\"tiles\">",
                                        "<b>mock/1</b>", "<summary>50 rows</summary>",
                                        "off the scale: 3 to 900", ">3.6</text>"};
    for (size_t i = 0; i < LK_COUNT(parts); i++)
        assert_non_null(strstr(html.data, parts[i]));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, enter_scratch, leave_scratch)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_pass_shows_its_origin_and_its_skips),
        TEST(failures_come_first_with_the_command_that_repeats_them),
        TEST(a_missing_shard_fails_and_a_stale_one_cannot_replace_it),
        TEST(a_job_of_another_commit_is_not_a_pass),
        TEST(what_was_not_judged_is_not_a_pass),
        TEST(the_report_does_not_overwrite_a_job),
        TEST(the_page_shows_what_matters_and_folds_the_rest),
        TEST(users_words_stay_text),
        TEST(damaged_exhibits_do_not_stop_the_report),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
