#include "timing.h"

#include <lockstep/file.h>
#include <lockstep/input.h>

#include <math.h>
#include <string.h>

lk_result *verdict;
lk_text listing;

void start_verdict(void)
{
    lk_result_destroy(verdict);
    lk_text_free(&listing);
    verdict = lk_result_create("fixture");
    lk_assert(verdict, "no memory for a result");
}

void assert_check(const char *name, lk_check_status status, const char *words)
{
    LK_EACH_CHECK (check, verdict) {
        const char *message = check.message;
        if (strcmp(check.name, name) != 0)
            continue;
        lk_assert(check.status == status && strstr(message, words),
                  "expected another status or \"%s\" of %s: %s, %s", words, name,
                  lk_check_status_name(check.status), message);
        return;
    }
    lk_gate_fail("the verdict has no check \"%s\"", name);
}

void assert_finding(const char *words)
{
    LK_EACH_FINDING (finding, verdict)
        if (strstr(finding.message, words))
            return;
    lk_gate_fail("no finding holds \"%s\"", words);
}

void assert_metric(const char *name, double want)
{
    const double got = lk_result_get_metric(verdict, name);
    lk_assert(fabs(got - want) <= 1e-12 * fabs(want), "expected %s to be %.15g, found %.15g", name,
              want, got);
}

const char *edited(const char *fixture, const char *name, const char *old, const char *replacement)
{
    static lk_text text, copy; /* static, since a failed assertion jumps out */
    lk_text_free(&text);
    lk_text_free(&copy);
    lk_assert_ok(lk_input_read(lk_gate_fixture(fixture), 1 << 20, &text, LK_ERR));
    const char *whole = lk_text_string(&text), *at = strstr(whole, old);
    lk_assert(at, "%s does not hold \"%s\"", fixture, old);
    lk_text_append(&copy, whole, (size_t)(at - whole));
    if (replacement)
        lk_text_printf(&copy, "%s%s", replacement, at + strlen(old));
    const char *path = lk_gate_scratch(name);
    lk_assert_ok(lk_file_write(path, lk_text_string(&copy), copy.length, LK_ERR));
    return path;
}
