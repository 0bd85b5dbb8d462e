/* The assertions of lockstep/assert_core.h and assert_ranges.hpp for GoogleTest. Like ASSERT_TRUE,
 * one that fails returns from its function. Under `lockstep mock`, a finding fails its test too. */
#ifndef LOCKSTEP_GTEST_HPP
#define LOCKSTEP_GTEST_HPP

#include <gtest/gtest.h>
#include <lockstep/assert_ranges.hpp>

#define LK_ASSERT_NO_COMPLAINT(text)                                                               \
    do {                                                                                           \
        if (const char *lk_complaint = (text))                                                     \
            GTEST_FAIL() << lk_complaint;                                                          \
    } while (0)

/* lk_expect(lk_assert_one_stream(mock)) fails the test and goes on, as EXPECT_TRUE does. */
#define lk_expect(...) [&] { __VA_ARGS__; }()

namespace lockstep::detail
{

class finding_listener : public testing::EmptyTestEventListener
{
    void OnTestStart(const testing::TestInfo &test) override
    {
        lk_test_begin((std::string(test.test_suite_name()) + "." + test.name()).c_str());
    }
    void OnTestEnd(const testing::TestInfo &test) override
    {
        const char *complaint = nullptr;
        if (lk_test_check(&complaint) != LK_OK)
            ADD_FAILURE_AT(test.file(), test.line()) << complaint;
        lk_test_end();
    }
};

/* NOLINTNEXTLINE(bugprone-throwing-static-initialization): as GoogleTest registers its tests */
inline const bool listens =
    (testing::UnitTest::GetInstance()->listeners().Append(new finding_listener), true);

} // namespace lockstep::detail

#endif
