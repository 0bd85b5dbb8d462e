/* `timing check` on the per-event CSVs of fixtures/timing. */
#include "timing.h"

#include <lockstep/timing_check.h>

static const lk_timing_check_options all_twelve = {4, .particle = "e-", .require_photons = true};

static void check(const char *path, lk_timing_check_options options, size_t failures)
{
    start_verdict();
    lk_assert_ok(lk_timing_check(path, &options, &listing, verdict, LK_ERR));
    lk_assert(lk_result_count(verdict, LK_FAIL) == failures &&
                  lk_result_exit_code(verdict) == (failures > 0) &&
                  (listing.length == 0) == (failures > 0),
              "%s: expected %zu failed checks, found %zu", path, failures,
              lk_result_count(verdict, LK_FAIL));
}

/* One change to good.csv or to its manifest, and the one check that must then fail. */
typedef struct {
    const char *old, *replacement, *check, *words;
    bool in_manifest;
} fault;

static const char *plant(const fault *f)
{
    (void)edited("timing/good.manifest.json", "t.manifest.json", f->in_manifest ? f->old : "",
                 f->in_manifest ? f->replacement : "");
    return edited("timing/good.csv", "t.csv", f->in_manifest ? "" : f->old,
                  f->in_manifest ? "" : f->replacement);
}

static void reject(const fault *faults, size_t count, lk_timing_check_options options)
{
    for (const fault *f = faults; f < faults + count; f++) {
        check(plant(f), options, 1);
        assert_check(f->check, LK_FAIL, f->words);
    }
    lk_gate_note("%zu planted faults, each rejected by its own rule alone", count);
}

void timing_csv_passes_as_written_and_as_a_spreadsheet_saves_it(void **state)
{
    (void)state;
    static const char *const files[] = {"timing/good.csv", "timing/spreadsheet.csv"};
    lk_timing_check_options options = all_twelve;
    options.strict = true;
    for (size_t i = 0; i < LK_COUNT(files); i++) {
        check(lk_gate_fixture(files[i]), options, 0);
        assert_string_equal(lk_text_string(&listing), "TIMING_EVENTS=4\n"
                                                      "TIMING_CPU_BUSY_S=0.012001686\n"
                                                      "TIMING_GPU_BUSY_S=0.031973187\n");
    }
    check(edited("timing/spreadsheet.csv", "t.csv", ";0,010945343;", ";-0,010945343;"), options, 3);
    assert_check("non-negative", LK_FAIL, "line 4, event 0, column runtime_s: -0.010945343");
    lk_gate_note("both give the same three lines");
}

void each_simg4ox_rule_rejects_its_fault(void **state)
{
    (void)state;
    static const fault faults[] = {
        {"simg4ox_blocking,blocking,3,", NULL, "event count", "expected 4 rows, found 3", false},
        {"blocking,3,", "blocking,4,", "event ids", "expected 3, found 4", false},
        {"blocking,1,", "blocking,1.0,", "event ids", "expected an integer", false},
        {",0.003041693,", ",inf,", "finite numbers", "column gpu_start_time_offset_s", false},
        {",0.003041693,", ",0.003021571,", "order", "0.003021571 is before gpu_wait_start", false},
        {",0.010945343,", ",-1e-12,", "non-negative", "column runtime_s: -1e-12", false},
        {",0.010945343,", ",nan,", "finite numbers", "column runtime_s", false},
        {",0.007950217,", ",0.007950226,", "sums", "column gpu_wait_runtime_s", false},
        {",e-,", ",e+,", "required values", "expected \"e-\", found \"e+\"", false},
        {",62898,", ",0,", "positive counts", "column num_photons", false},
        {": 2,", ": \"2\",", "manifest", "schema_version: expected 2, found \"2\"", true},
        {"\"blocking", "\"async", "manifest", "dispatch_mode: expected \"blocking\"", true},
        {": 4", ": 5", "manifest", "event_count: expected 4, found 5", true},
        {"e-", "mu-", "manifest", "primary_particle: expected \"e-\"", true},
    };
    /* What lies just inside each rule must pass. */
    static const fault harmless[] = {{",0.003041693,", .replacement = ",0.0030215725,"},
                                     {",0.010945343,", .replacement = ",-0.0,"},
                                     {",0.007950217,", .replacement = ", 0.007950224 ,"},
                                     {": 2,", ": 2.0,", .in_manifest = true}};
    for (size_t i = 0; i < LK_COUNT(harmless); i++)
        check(plant(&harmless[i]), all_twelve, 0);
    reject(faults, LK_COUNT(faults), all_twelve);
}

void every_violation_is_reported_with_its_place(void **state)
{
    (void)state;
    check(lk_gate_fixture("timing/broken.csv"), all_twelve, 6);
    assert_metric("violations", 6);
    assert_finding("line 2, event 0, column gpu_end_time_offset_s: 0.003 is before");
    assert_finding("line 3, event 1, column process_cpu_s: -0.25 is negative");
    assert_finding("line 4, event 2, column runtime_s: expected a finite number, found \"nan\"");
    assert_finding("line 5, event 7, column event_id");
    assert_finding("line 5, event 7, column gpu_wait_runtime_s: 0.5 is not gpu_queue_delay_s");
    assert_finding("broken.manifest.json, key dispatch_mode");

    check(lk_gate_fixture("timing/good.csv"),
          (lk_timing_check_options){4, .particle = "mu-", .listed = 1}, 2);
    assert_finding("3 more violations of \"required values\", 4 in all");
    lk_gate_note("6 of 6 violations located; those past the limit are counted");
}

void strict_rules_reject_what_the_others_pass(void **state)
{
    (void)state;
    static const fault faults[] = {
        {",0.010945343,", ",0.010945353,", "sums", "runtime_s 0.010945353", false},
        {",0.002995126,", ",0.002,", "sums", "column cpu_runtime_s", false},
        {",0.011964148,0.001018805,", ",0.011964148,-5,", "order", "cpu_start_time_offset_s: -5",
         false},
        {"blocking,2,", "async,2,", "required values", "column dispatch_mode", false},
        {",0.002993326\n", ",0.002993326,7\n", "row length", "expected 49 fields, found 50", false},
    };
    /* A start that moves takes runtime_s with it, so these break two rules. */
    static const fault moved[] = {
        {",0.011999026,", ",0.0119,", "overlap", "whose end_offset_s is 0.011964148", false},
        {",0.001018805,", ",-0.5,", "non-negative", "start_offset_s: -0.5", false}};
    const lk_timing_check_options lenient = {.events = 4}, strict = {4, .strict = true};
    for (size_t i = 0; i < LK_COUNT(moved); i++) {
        check(plant(&moved[i]), lenient, 0);
        check(plant(&moved[i]), strict, 2);
        assert_check(moved[i].check, LK_FAIL, moved[i].words);
    }
    for (size_t i = 0; i < LK_COUNT(faults); i++)
        check(plant(&faults[i]), lenient, 0);
    reject(faults, LK_COUNT(faults), strict);
}

void a_schema_describes_another_csv(void **state)
{
    (void)state;
    const lk_timing_check_options options = {LK_ANY_EVENT_COUNT,
                                             .schema = lk_gate_fixture("timing/steps.schema.json")};
    check(lk_gate_fixture("timing/steps.csv"), options, 0);
    assert_string_equal(lk_text_string(&listing), "TIMING_EVENTS=3\nTIMING_STEP_S=4.250000000\n");

    (void)edited("timing/steps.manifest.json", "t.manifest.json", "commit", "branch");
    check(edited("timing/steps.csv", "t.csv", "2,mg,1.25,1.75,2.5,0.5", "2,cg,1,3,2.5,-0.5"),
          options, 6);
    assert_check("required values", LK_FAIL, "event 2, column solver");
    assert_check("overlap", LK_FAIL, "column begin: 1 overlaps");
    assert_check("order", LK_FAIL, "column end: 2.5 is before halo_done");
    assert_check("non-negative", LK_FAIL, "column halo_s");
    assert_check("sums", LK_FAIL, "column step_s");
    assert_check("manifest", LK_FAIL, "no key commit");
    lk_gate_note("a good file passes, and six kinds of rule reject a bad one");
}

void damaged_timing_files_fail(void **state)
{
    (void)state;
    static const fault faults[] = {
        {"scenario", NULL, "file", "is empty", false},
        {"thread_cpu_s", "threads", "file", "the header has no column thread_cpu_s", false},
        {"\nsimg4ox_blocking,blocking,3", "\n\"", "file", "line 5: the quote in field 1", false},
        {",0.010945343,", ",fast,", "finite numbers", "found \"fast\"", false},
        {",0.010945343,", ",,", "finite numbers", "column runtime_s", false},
        {"{", NULL, "manifest", "is empty", true},
        {"\"event_count", NULL, "manifest", "truncated JSON", true},
        {"event_count", "events", "manifest", "no key event_count", true},
    };
    check(lk_gate_fixture("benchmarks/google.base.json"), all_twelve, 1);
    assert_check("file", LK_FAIL, "is a CSV header with event_id");
    check(edited("timing/good.csv", "cut.csv", ",56327,", NULL), all_twelve, 3);
    assert_check("finite numbers", LK_FAIL, "the row ends after 40 of 49 fields");
    assert_check("manifest", LK_FAIL, "cannot open");
    reject(faults, LK_COUNT(faults), all_twelve);
}
