#include "driver/state/test_name.h"

#include "control/test_names.h"
#include "driver/state/driver.h"
#include "frameworks/googletest.h"

static char given[LK_TEST_NAME_BYTES];
static const char *current;
static _Atomic bool frozen;

const char *lk_test_name(void)
{
    if (frozen)
        return current;
    char found[LK_TEST_NAME_BYTES], name[LK_TEST_NAME_BYTES];
    const char *raw = *given ? given : getenv(LK_TEST_VARIABLE);
    if (!raw || !*raw)
        raw = lk_googletest_current(found, sizeof found);
    lk_test_name_clean(name, raw);
    if (strcmp(name, current ? current : "") != 0) {
        current = *name ? lk_table_at(&lk_driver.calls.strings, name)->key : NULL;
        lk_driver.report.generation++; /* a race is traced anew for each test */
    }
    return current;
}

void lk_test_name_set(const char *name)
{
    lk_test_name_clean(given, name);
    (void)lk_test_name();
}

void lk_test_name_freeze(void)
{
    frozen = true;
}
