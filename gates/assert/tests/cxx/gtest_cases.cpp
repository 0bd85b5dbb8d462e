#include <gtest/gtest.h>
#include <lockstep/assert.h> /* which must turn into lockstep/gtest.hpp */

#define CASE(name) TEST(Cases, name)
#include "cases.hpp"

CASE(fails_with_a_race)
{
    solve(1, flaw::race);
}

CASE(passes_with_an_accepted_leak)
{
    lk_accept_findings("leak", "256 bytes");
    solve(1, flaw::leak);
}
