#include <lockstep/process.h>
#include <lockstep/random.h>
#include <lockstep/text.h>

#include <locale.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void random_word(lk_random *random, const char *alphabet, char word[12])
{
    const size_t length = lk_random_below(random, 12);
    for (size_t i = 0; i < length; i++)
        word[i] = alphabet[lk_random_below(random, strlen(alphabet))];
    word[length] = '\0';
}

static void text_grows_and_stays_terminated(void **state)
{
    (void)state;
    static char expected[1 << 16];
    lk_text text = {0};
    assert_string_equal(lk_text_string(&text), "");
    lk_random random = {1};
    for (size_t length = 0; length + 300 < sizeof expected;) {
        const size_t count = lk_random_below(&random, 300);
        memset(expected + length, count % 2 ? ' ' : 'x', count);
        if (count % 2)
            lk_text_printf(&text, "%*s", (int)count, "");
        else
            lk_text_append(&text, expected + length, count);
        length += count;
        assert_int_equal(text.length, length);
        assert_string_equal(lk_text_string(&text), expected);
    }
    text.failed = true;
    lk_text_printf(&text, "lost");
    assert_string_equal(lk_text_string(&text), expected);
    lk_text_free(&text);
    assert_true(!text.data && !text.failed);
}

static void a_shell_reads_words_back_unchanged(void **state)
{
    (void)state;
    lk_text script = {0}, expected = {0};
    lk_random random = {2};
    lk_text_printf(&script, "printf '<%%s>'");
    for (int i = 0; i < 300; i++) {
        char word[12];
        random_word(&random, "q1 '\"\\$*?~#=!{}[]()\n\t-%,", word);
        lk_text_append(&script, " ", 1);
        lk_text_shell_word(&script, word);
        lk_text_printf(&expected, "<%s>", word);
    }
    const char *const argv[] = {"sh", "-c", script.data, NULL};
    lk_process_outcome outcome;
    assert_int_equal(lk_process_run(&(lk_process){.argv = argv}, &outcome, NULL), LK_OK);
    assert_string_equal(outcome.out, expected.data);
    lk_process_outcome_free(&outcome);
    lk_text_free(&script);
    lk_text_free(&expected);
}

#define BAD "\xef\xbf\xbd"

static void markup_escapes_or_replaces_what_xml_cannot_hold(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"<a b=\"c\">&'\n", "&#60;a b=&#34;c&#34;&#62;&#38;&#39;&#10;"},
        {"5 \u00b5s \u20ac \U0001F600", "5 \u00b5s \u20ac \U0001F600"},
        {"\x1b[0m", BAD "[0m"},
        {"\xc0\xbc", BAD BAD},                 /* an overlong '<' */
        {"\xed\xa0\x80", BAD BAD BAD},         /* a surrogate */
        {"\xef\xbf\xbf", BAD BAD BAD},         /* U+FFFF */
        {"\xf4\x90\x80\x80", BAD BAD BAD BAD}, /* past U+10FFFF */
        {"\xe2\x82<", BAD BAD "&#60;"},
    };
    for (size_t i = 0; i < LK_COUNT(cases); i++) {
        lk_text text = {0};
        lk_text_markup(&text, cases[i][0]);
        assert_string_equal(lk_text_string(&text), cases[i][1]);
        lk_text_free(&text);
    }
}

static void any_bytes_become_utf8_that_the_c_library_accepts(void **state)
{
    (void)state;
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    lk_random random = {3};
    for (int i = 0; i < 20000; i++) {
        char word[12];
        random_word(&random, "a\x80\x9f\xa0\xbf\xc1\xc2\xe0\xe2\xed\xf0\xf4\xff", word);
        lk_text once = {0}, twice = {0};
        lk_text_utf8(&once, word);
        lk_text_utf8(&twice, lk_text_string(&once));
        assert_int_not_equal(mbstowcs(NULL, lk_text_string(&once), 0), (size_t)-1);
        assert_string_equal(lk_text_string(&twice), lk_text_string(&once));
        lk_text_free(&once);
        lk_text_free(&twice);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_grows_and_stays_terminated),
        cmocka_unit_test(a_shell_reads_words_back_unchanged),
        cmocka_unit_test(markup_escapes_or_replaces_what_xml_cannot_hold),
        cmocka_unit_test(any_bytes_become_utf8_that_the_c_library_accepts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
