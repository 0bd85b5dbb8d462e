/* `profile show` and `profile diff` on fixtures/profiles. */
#include "timing.h"

#include <lockstep/profile.h>

static const lk_profile_options all_rows = {.top = 25};

static lk_status show(const char *path, lk_error *err)
{
    start_verdict();
    return lk_profile_show(path, all_rows, &listing, verdict, err);
}

static lk_status diff(const char *base, const char *later, double steps, lk_error *err)
{
    start_verdict();
    return lk_profile_diff(lk_gate_fixture(base), lk_gate_fixture(later), steps, all_rows, &listing,
                           verdict, err);
}

void every_profile_format_gives_the_same_table(void **state)
{
    (void)state;
    /* Each Kokkos file also has a region of 0.0731 s, and ncu gives one duration twice. */
    static const struct {
        const char *file;
        double kernels, seconds, launches;
    } files[] = {{"profiles/later.txt", 4, 0.1013, 45},
                 {"profiles/later.comma.txt", 4, 0.1013, 45},
                 {"profiles/later.one-line.txt", 4, 0.1013, 45},
                 {"profiles/later.untyped.txt", 4, 0.1013, 45},
                 {"profiles/later.flat.json", 4, 0.1013, 45},
                 {"profiles/later.nested.json", 4, 0.1013, 45},
                 {"profiles/later.dat", 4, 0.1013, 45},
                 {"profiles/nsys.csv", 2, 8, 3540},
                 {"profiles/ncu-details.csv", 2, 0.009, 3},
                 {"profiles/ncu-raw.csv", 2, 0.009, 3}};
    for (size_t i = 0; i < LK_COUNT(files); i++) {
        lk_assert_ok(show(lk_gate_fixture(files[i].file), LK_ERR));
        assert_metric("kernels", files[i].kernels);
        assert_metric("total_seconds", files[i].seconds);
        assert_metric("launches", files[i].launches);
    }
    lk_assert_fails(show(lk_gate_fixture("timing/good.csv"), LK_ERR), LK_ERR_INPUT,
                    "has no kernel table");
    lk_gate_note("%zu formats read; a file with no table is an error", LK_COUNT(files));
}

void profile_difference_is_per_advance(void **state)
{
    (void)state;
    lk_assert_ok(diff("profiles/base.txt", "profiles/later.txt", 4, LK_ERR));
    assert_string_equal(lk_text_string(&listing), "per advance: 14.3 ms in kernels, 9 launches\n"
                                                  "     12.00 ms        6  flux<double, 2>\n"
                                                  "      2.00 ms        2  residual\n"
                                                  "      0.40 ms        1  halo \"east\"\n"
                                                  "     -0.10 ms        0  build mesh (count)\n");
    assert_finding("only in BASE, and not in the totals: \"warm up\"");
    assert_finding("14.3000 ms with them and 14.4000 ms without");

    lk_assert_ok(diff("profiles/later.dat", "profiles/base.txt", 4, LK_ERR));
    assert_finding("are BASE and LATER swapped?");
    lk_assert_ok(diff("profiles/base.txt", "profiles/later.txt", 2.5, LK_ERR));
    assert_finding("fractional launches");
    lk_assert_fails(diff("profiles/base.txt", "profiles/later.txt", 0, LK_ERR), LK_ERR_ARGUMENT,
                    "above 0");
    lk_assert_fails(diff("profiles/ncu-raw.csv", "profiles/nsys.csv", 1, LK_ERR), LK_ERR_INPUT,
                    "cannot be subtracted");
    lk_gate_note("14.3 ms and 9 launches per advance; swapped files and a wrong N are flagged");
}

void damaged_profiles_are_errors(void **state)
{
    (void)state;
    static const char *const faults[][4] = {
        {"profiles/later.txt", "step", NULL, "is empty"},
        {"profiles/later.txt", "Regions", NULL, "give the <host>-<pid>.dat file"},
        {"profiles/later.txt", "- residual", NULL, "is truncated"},
        {"profiles/later.txt", "0.010000 10 ", "0.010000 11 ", "the summary has 45 calls"},
        {"profiles/later.txt", "0.010000 10 ", "0.020000 10 ", "rows are missing or damaged"},
        {"profiles/later.txt", "0.010000 10 ", "nan 10 ", "line 15"},
        {"profiles/later.txt", "0.010000 10 ", "", "line 15: expected seconds"},
        {"profiles/later.txt", "- residual", "Kernels: ", "several ranks is interleaved"},
        {"profiles/later.flat.json", "\"residual", NULL, "truncated JSON"},
        {"profiles/nsys.csv", "12.5,", NULL, "add up to 87.5%"},
        {"profiles/nsys.csv", "12.5,", "100,8000000000,3540,,,,,,,,Total\n12.5,", "a total?"},
        {"profiles/nsys.csv", "BlockXYZ,Name", "Style,Range", "NVTX ranges or API calls"},
        {"profiles/nsys.csv", "BlockXYZ,Name", "Source,Name", "another Nsight Systems report"},
        {"profiles/nsys.csv", "Instances", "Num Calls", "NVTX ranges or API calls"},
        {"profiles/nsys.csv", "residual(double *)", "", "line 3, column Name"},
        {"profiles/ncu-details.csv", "250.50", "n/a", "1 of its 3 launches have no duration"},
        {"profiles/ncu-details.csv", "usecond", "cycle", "unknown unit of time"},
        {"profiles/ncu-raw.csv", "499.50", NULL, "is the file truncated?"},
    };
    for (size_t i = 0; i < LK_COUNT(faults); i++) {
        lk_assert_fails(show(edited(faults[i][0], "profile", faults[i][1], faults[i][2]), LK_ERR),
                        LK_ERR_INPUT, faults[i][3]);
        lk_assert(listing.length == 0, "fault %zu still printed %s", i, listing.data);
    }
    lk_gate_note("%zu damaged files, each refused for its cause", LK_COUNT(faults));
}
