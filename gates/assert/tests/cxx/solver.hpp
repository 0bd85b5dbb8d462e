/* Reverses 64 values again and again, through the static runtime. */
#pragma once

#include <array>

enum class flaw { none, race, missed_swap, leak, leak_on_failure };

inline constexpr std::array<float, 2> scales = {2, 0.5F};

/* False if a call has failed. */
bool solve(int steps, flaw planted = flaw::none);
