/* The same cases for each framework, which defines CASE. A name says how its case must end. */
#pragma once

#include "solver.hpp"

#include <cmath>
#include <span>

using doubles = std::vector<double>;

inline lk_sweep sweep_of(flaw &planted)
{
    lk_sweep sweep = {};
    sweep.scenario = [](void *context, lk_error *err) {
        return solve(1, *static_cast<flaw *>(context)) ? LK_OK
                                                       : lk_fail(err, LK_ERR_DEVICE, "it failed");
    };
    sweep.context = &planted;
    sweep.skip_host = true;
    return sweep;
}

CASE(fails_values_with_a_negative_zero)
{
    lk_assert_same_bits(doubles{1, -0.0}, doubles{1, 0});
    lk_assert(false, "went on");
}

CASE(passes_values_of_any_range)
{
    const doubles values = {1, NAN, 3};
    const double plain[] = {1, NAN, 3};
    lk_assert_same_bits(values, std::span(plain));
    lk_assert_same_bits(3, values.data(), plain);
    lk_assert_within_ulp(doubles{1, NAN, std::nextafter(3.0, 4.0)}, plain, 1);
    lk_assert_same_nan_mask(std::array<float, 3>{0, NAN, 0}, values);
    lk_assert_same_bits(std::vector<short>{1, 2}, std::array<short, 2>{1, 2});
}

CASE(fails_values_three_times)
{
    lk_expect(lk_assert_same_bits(doubles{1}, doubles{1, 2}));
    lk_expect(lk_assert_within_ulp(std::vector<unsigned>{1}, std::vector<int>{1}, 4));
    lk_assert_same_nan_mask(doubles{1, 2}, doubles{1, NAN});
}

CASE(passes_contracts)
{
    const lockstep::recording mock;
    lk_assert(solve(2), "a call has failed");
    lk_assert_launch_order(mock, "reverse", "reverse");
    lk_assert_launch_list(mock, std::vector<std::string>(2, "rev*"));
    lk_assert_one_stream(mock);
    lk_assert_swapped(mock, "reverse", 0, 1);
    lk_assert_uploaded_once(mock, "scale", scales);
    lk_assert_no_leaks(mock);
}

CASE(fails_with_a_missed_swap)
{
    const lockstep::recording mock;
    solve(2, flaw::missed_swap);
    lk_assert_swapped(mock, "reverse", 0, 1);
}

CASE(passes_with_an_expected_race)
{
    const lockstep::recording mock;
    solve(1, flaw::race);
    lk_assert_finding(mock, LK_FINDING_SHARED_RACE, "solver.cu");
}

CASE(passes_a_sweep)
{
    flaw planted = flaw::none;
    const lk_sweep sweep = sweep_of(planted);
    lk_assert_sweep(lockstep::recording(), &sweep, nullptr);
}

CASE(fails_a_sweep)
{
    flaw planted = flaw::leak_on_failure;
    const lk_sweep sweep = sweep_of(planted);
    lk_assert_sweep(lockstep::recording(), &sweep, nullptr);
}

CASE(fails_with_a_race)
{
    lk_assert(solve(1, flaw::race), "a call has failed");
}

CASE(passes_with_an_accepted_leak)
{
    lk_accept_findings("leak", "256 bytes");
    solve(1, flaw::leak);
}
