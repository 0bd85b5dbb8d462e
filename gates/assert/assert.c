/* The parts of the assertions that need not be macros. */
#include <lockstep/assert_core.h>
#include <lockstep/tensor.h>
#include <lockstep/text.h>

#include <stdio.h>
#include <string.h>

lk_error *lk_assert_error(void)
{
    static _Thread_local lk_error error;
    return &error;
}

const lk_mock_record *lk_assert_record(const lk_mock *mock)
{
    static _Thread_local lk_mock_record record;
    record = mock->record();
    return &record;
}

/* A framework may put a message into a CDATA section as it is, so it must be fit for one. */
static void make_fit_for_xml(char *message, size_t size)
{
    lk_text valid = {0};
    lk_text_utf8(&valid, message);
    if (!valid.failed && valid.length < size)
        snprintf(message, size, "%s", lk_text_string(&valid));
    lk_text_free(&valid);
    for (char *c = message; *c; c++) {
        const bool control = (unsigned char)*c < ' ' && *c != '\n' && *c != '\t';
        if (control || (*c == '>' && c - message >= 2 && c[-1] == ']' && c[-2] == ']'))
            *c = '?';
    }
}

const char *lk_assert_format(const char *format, ...)
{
    enum { LONGEST = 2048, GROWTH = 3 }; /* an invalid byte becomes the three of U+FFFD */
    static _Thread_local char message[LONGEST * GROWTH];
    va_list args;
    va_start(args, format);
    vsnprintf(message, LONGEST, format, args);
    va_end(args);
    make_fit_for_xml(message, sizeof message);
    return message;
}

const char *lk_assert_judge(const char *subject, lk_status status, lk_status wanted,
                            const char *words)
{
    const lk_error error = *lk_assert_error();
    lk_assert_error()->message[0] = '\0';
    if (status == wanted && strstr(error.message, words))
        return NULL;
    if (wanted == LK_OK)
        return error.message[0] ? lk_assert_format("%s: %s", subject, error.message)
                                : lk_assert_format("%s: failed with status %d", subject, status);
    if (status == LK_OK)
        return lk_assert_format("%s: succeeded, but should fail with \"%s\"", subject, words);
    return lk_assert_format("%s: expected status %d and \"%s\", found status %d and \"%s\"",
                            subject, wanted, words, status, error.message);
}

lk_status lk_assert_values(size_t count, lk_dtype got_type, const void *got, lk_dtype want_type,
                           const void *want, uint64_t ulp)
{
    const lk_array found = lk_array_view("values", got_type, 1, &count, (void *)got);
    const lk_array expected = lk_array_view("values", want_type, 1, &count, (void *)want);
    return lk_compare(&found, &expected, &(lk_tolerance){.ulp = ulp}, NULL, LK_ERR);
}

lk_status lk_assert_masks(size_t count, lk_dtype got_type, const void *got, lk_dtype want_type,
                          const void *want)
{
    const lk_tensor found = lk_tensor_of(got_type, count, got);
    const lk_tensor expected = lk_tensor_of(want_type, count, want);
    return lk_tensor_compare_masks(&found, &expected, LK_ERR);
}
