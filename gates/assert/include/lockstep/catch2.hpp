/* The assertions of lockstep/assert_core.h and assert_ranges.hpp for Catch2, version 2 or 3. Like
 * REQUIRE, one that fails ends its test case. */
#ifndef LOCKSTEP_CATCH2_HPP
#define LOCKSTEP_CATCH2_HPP

#ifndef INTERNAL_CATCH_TESTCASE
#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif
#endif
#include <lockstep/assert_ranges.hpp>

#define LK_ASSERT_NO_COMPLAINT(text)                                                               \
    do {                                                                                           \
        if (const char *lk_complaint = (text))                                                     \
            FAIL(lk_complaint);                                                                    \
        else                                                                                       \
            SUCCEED();                                                                             \
    } while (0)

/* lk_expect(lk_assert_one_stream(mock)) fails the test case and goes on, as CHECK does. */
#define lk_expect(...)                                                                             \
    do {                                                                                           \
        try {                                                                                      \
            __VA_ARGS__;                                                                           \
        } catch (const ::Catch::TestFailureException &) { /* it has been reported */               \
        }                                                                                          \
    } while (0)

#endif
