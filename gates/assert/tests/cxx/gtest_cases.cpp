#include <gtest/gtest.h>
#include <lockstep/assert.h> /* which must turn into lockstep/gtest.hpp */

#define CASE(name) TEST(Cases, name)
#include "cases.hpp"
