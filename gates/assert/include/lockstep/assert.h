/* The assertions of lockstep/assert_core.h for CMocka. A failure says where and why, in CMocka's
 * plain, TAP and JUnit XML output alike. Like CMocka's own, it jumps out of the test.
 *
 * After the header of GoogleTest or Catch2, this gives their assertions instead. */
#ifndef LOCKSTEP_ASSERT_H
#define LOCKSTEP_ASSERT_H

#if defined(GTEST_TEST)
#include <lockstep/gtest.hpp>
#elif defined(INTERNAL_CATCH_TESTCASE)
#include <lockstep/catch2.hpp>
#else

#include <lockstep/assert_core.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#include <cmocka.h>
#ifdef __cplusplus
}
#endif

/* fail_msg would print the text but leave it out of the XML; an assertion's expression gets in. */
static inline __attribute__((noreturn)) void lk_assert_fail(const char *message, const char *file,
                                                            int line)
{
    _assert_true(0, message, file, line);
    __builtin_trap();
}

static inline void lk_assert_no_complaint(const char *complaint, const char *file, int line)
{
    if (complaint)
        lk_assert_fail(complaint, file, line);
}

#ifdef __cplusplus
/* Outside a test of its own, CMocka would end the program without a word. A macro that is not
 * defined keeps its name when it is made into text. */
#define LK_TEXT_OF(...) #__VA_ARGS__
#define LK_IS_UNDEFINED(name, ...) (sizeof LK_TEXT_OF(__VA_ARGS__) == sizeof(name))
template <bool alone> struct lk_cmocka {
    static_assert(alone,
                  "include lockstep/gtest.hpp or lockstep/catch2.hpp, not lockstep/assert.h");
};
#define LK_ONLY_CMOCKA                                                                             \
    (void)sizeof(lk_cmocka < LK_IS_UNDEFINED("GTEST_NAME_", GTEST_NAME_) &&                        \
                 LK_IS_UNDEFINED("CATCH_INTERNAL_LINEINFO", CATCH_INTERNAL_LINEINFO) >)
#else
#define LK_ONLY_CMOCKA (void)0
#endif

#define LK_ASSERT_NO_COMPLAINT(text)                                                               \
    (LK_ONLY_CMOCKA, lk_assert_no_complaint(text, __FILE__, __LINE__))

#endif
#endif
