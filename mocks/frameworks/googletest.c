#include "frameworks/googletest.h"

#include "frameworks/symbols.h"

#include <stdio.h>
#include <stdlib.h>

/* libstdc++'s std::string, two of which begin a testing::TestInfo. */
typedef struct {
    const char *text;
    size_t length;
    char room[16];
} cxx_string;

typedef struct {
    cxx_string suite, name;
} test_info;

static void *unit_test;
static const test_info *(*_Atomic current_test_info)(void *);

static void stop_asking(void)
{
    current_test_info = NULL;
}

static void find_googletest(void)
{
    /* The first is there only if GoogleTest was built with those strings. */
    if (!lk_function_named("_ZNK7testing7Message9GetStringB5cxx11Ev"))
        return;
    void *(*get_instance)(void) = NULL;
    const test_info *(*ask)(void *) = NULL;
    *(void **)&get_instance = lk_function_named("_ZN7testing8UnitTest11GetInstanceEv");
    *(void **)&ask = lk_function_named("_ZNK7testing8UnitTest17current_test_infoEv");
    if (!get_instance || !ask)
        return;
    unit_test = get_instance();
    /* Having been registered after it, this runs before the instance's destructor. */
    if (atexit(stop_asking) == 0)
        current_test_info = ask;
}

const char *lk_googletest_current(char *name, size_t size)
{
    static bool searched;
    if (!searched) {
        searched = true;
        find_googletest();
    }
    const test_info *(*ask)(void *) = current_test_info;
    const test_info *test = ask ? ask(unit_test) : NULL;
    if (!test)
        return "";
    (void)snprintf(name, size, "%s.%s", test->suite.text, test->name.text);
    return name;
}
