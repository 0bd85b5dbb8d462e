/* `timing compare` on fixtures/benchmarks. */
#include "timing.h"

#include <lockstep/timing_compare.h>

static const char google[] = "benchmarks/google.base.json";

static lk_status compare(const char *base_fixture, const char *new_path, lk_error *err)
{
    start_verdict();
    return lk_timing_compare(lk_gate_fixture(base_fixture), new_path, 0.05,
                             (lk_benchmark_choice){0}, verdict, err);
}

void slowdowns_fail_and_noise_does_not_pass(void **state)
{
    (void)state;
    lk_assert_ok(compare(google, lk_gate_fixture(google), LK_ERR));
    assert_metric("same", 2);
    assert_int_equal(lk_result_exit_code(verdict), 0);

    lk_assert_ok(compare(google, lk_gate_fixture("benchmarks/google.slower.json"), LK_ERR));
    assert_check("BM_flux", LK_FAIL, "slower: ratio 1.200, 95% interval 1.175 to 1.226");
    assert_check("BM_halo", LK_PASS, "faster: ratio 0.800");
    assert_finding("the hardware differs");

    lk_assert_fails(compare(google, lk_gate_fixture("benchmarks/google.noisy.json"), LK_ERR),
                    LK_ERR_UNAVAILABLE, "1 of 2 benchmarks are too noisy");
    lk_assert_ok(compare(google, edited(google, "new.json", "5050", "NaN"), LK_ERR));
    assert_check("BM_halo", LK_FAIL, "one of its times is NaN");
    lk_assert_fails(compare(google, edited(google, "new.json", "5050", NULL), LK_ERR), LK_ERR_INPUT,
                    "truncated JSON");

    lk_assert_ok(compare("timing/good.csv", lk_gate_fixture("timing/spreadsheet.csv"), LK_ERR));
    assert_check("simg4ox_blocking", LK_PASS, "same: ratio 1.000");
    lk_gate_note("three repeats at 1%% noise show a 20%% slowdown; 25%% noise is no pass");
}

void nvbench_layouts_compare(void **state)
{
    (void)state;
    static const char base[] = "benchmarks/nvbench.base.json",
                      state_name[] = "copy Device=0 Bytes=2^20";
    lk_assert_ok(compare(base, lk_gate_fixture("benchmarks/nvbench.2021.json"), LK_ERR));
    assert_check(state_name, LK_PASS, "(250 us to 250 us; 400 and 300 samples)");
    assert_check("copy Device=0 Bytes=2^40", LK_SKIP, "too large");

    lk_assert_ok(compare(base, lk_gate_fixture("benchmarks/nvbench.slower.json"), LK_ERR));
    assert_check(state_name, LK_FAIL, "slower: ratio 1.100");
    lk_assert_ok(compare(base, edited(base, "new.json", "2^20", "2^21"), LK_ERR));
    assert_check(state_name, LK_FAIL, "vanished");
    lk_assert_fails(compare(base, lk_gate_fixture(google), LK_ERR), LK_ERR_INPUT,
                    "is Google Benchmark JSON");
    lk_gate_note("both layouts agree; a slower and a vanished state fail");
}
