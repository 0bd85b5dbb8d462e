/* Knows nothing of Lockstep. */
#include "solver.hpp"

#include <gtest/gtest.h>

TEST(Plain_suite, is_sound)
{
    EXPECT_TRUE(solve(2));
}

TEST(Plain_suite, leaks)
{
    EXPECT_TRUE(solve(2, flaw::leak));
}

using Steps = testing::TestWithParam<int>;

TEST_P(Steps, races)
{
    EXPECT_TRUE(solve(GetParam(), flaw::race));
}

INSTANTIATE_TEST_SUITE_P(Few, Steps, testing::Values(1, 2));
