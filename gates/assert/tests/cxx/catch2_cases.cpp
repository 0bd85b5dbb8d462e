#define CATCH_CONFIG_MAIN
#include <lockstep/catch2.hpp>

#define CASE(name) TEST_CASE(#name)
#include "cases.hpp"
