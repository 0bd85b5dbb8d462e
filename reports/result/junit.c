#include <lockstep/result.h>

#include <lockstep/file.h>
#include <lockstep/text.h>

#include <string.h>

static void attribute(lk_text *xml, const char *name, const char *value)
{
    lk_text_printf(xml, " %s=\"", name);
    lk_text_markup(xml, value);
    lk_text_printf(xml, "\"");
}

/* `element` is what the case holds: "failure", "error", "skipped" or, for a pass, "system-out". */
static void test_case(lk_text *xml, const char *suite, const char *name, double seconds,
                      const char *element, const char *message)
{
    lk_text_printf(xml, "    <testcase");
    attribute(xml, "classname", suite);
    attribute(xml, "name", name);
    lk_text_printf(xml, " time=\"%.3f\"><%s", seconds, element);
    if (strcmp(element, "system-out") != 0)
        attribute(xml, "message", message);
    lk_text_printf(xml, ">");
    lk_text_markup(xml, message);
    lk_text_printf(xml, "</%s></testcase>\n", element);
}

lk_status lk_result_write_junit(lk_result *result, const char *path, lk_error *err)
{
    static const char *const elements[] = {
        [LK_PASS] = "system-out", [LK_FAIL] = "failure", [LK_SKIP] = "skipped"};
    const char *suite = lk_result_get_command(result), *error = lk_result_get_error(result);
    const size_t failed = lk_result_count(result, LK_FAIL),
                 skipped = lk_result_count(result, LK_SKIP);
    /* A reader of JUnit sees only the cases, so what was not judged must be one of them. */
    const size_t errors = *error || lk_result_exit_code(result) > 1;

    lk_text xml = {0};
    lk_text_printf(&xml, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite");
    attribute(&xml, "name", suite);
    lk_text_printf(&xml, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
                   lk_result_count(result, LK_PASS) + failed + skipped + errors, failed, errors,
                   skipped);
    LK_EACH_CHECK (check, result)
        test_case(&xml, *check.job ? check.job : suite, check.name, check.seconds,
                  elements[check.status], check.message);
    if (errors)
        test_case(&xml, suite, "verdict", 0.0, "error", *error ? error : "nothing was checked");
    lk_text_printf(&xml, "  </testsuite>\n</testsuites>\n");

    const lk_status status = xml.failed
                                 ? lk_fail(err, LK_ERR_MEMORY, "no host memory to write %s", path)
                                 : lk_file_write(path, xml.data, xml.length, err);
    lk_text_free(&xml);
    return status;
}
