/* The cost gate, on the programs in fixtures/cost/. */
#include <internal/cost_file.h>
#include <lockstep/assert.h>
#include <lockstep/benchmark_file.h>
#include <lockstep/gate.h>
#include <lockstep/mock_run.h>
#include <lockstep/source_file.h>
#include <lockstep/timing_compare.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A failed assertion jumps out of the gate, so what it holds is kept here. */
static lk_result *latest;
static lk_benchmark_file counted;
static lk_source_text source;

static lk_result *fresh_result(void)
{
    lk_result_destroy(latest);
    latest = lk_result_create("cost");
    assert_non_null(latest);
    return latest;
}

static const char *count_costs(const char *program, const char *change)
{
    unsetenv("CUDA_VISIBLE_DEVICES"); /* the mock honours it */
    const lk_mock_run run = {.program.argv =
                                 (const char *const[]){lk_gate_installed(program), change, NULL},
                             .cost = lk_gate_scratch(change),
                             .capture = true};
    lk_assert_ok(lk_mock_run_program(&run, fresh_result(), LK_ERR));
    LK_EACH_CHECK (check, latest)
        lk_assert(check.status != LK_FAIL, "%s: %s: %s", change, check.name, check.message);
    return run.cost;
}

static void compare_with(const char *base, const char *change)
{
    const char *changed = count_costs("libexec/lockstep/cost_changes", change);
    lk_assert_ok(
        lk_timing_compare(base, changed, 0.05, (lk_benchmark_choice){0}, fresh_result(), LK_ERR));
}

/* "changes.cu:12", for the first line that has `words`. */
static lk_path place_of(const char *words)
{
    size_t line = 1;
    while (line <= source.count && !strstr(lk_source_text_line(&source, line), words))
        line++;
    lk_path place;
    lk_assert_ok(lk_path_format(&place, LK_ERR, "changes.cu:%zu", line));
    return place;
}

typedef struct {
    const char *change, *check, *count;
    const char *line; /* words of the line that is blamed */
} slowdown;

static void expect_caught(const char *base, const slowdown *planted)
{
    compare_with(base, planted->change);
    lk_assert(lk_result_count(latest, LK_FAIL) == 1, "%s fails %zu checks", planted->change,
              lk_result_count(latest, LK_FAIL));
    LK_EACH_CHECK (check, latest)
        lk_assert(check.status != LK_FAIL || (strcmp(check.name, planted->check) == 0 &&
                                              strstr(check.message, planted->count) &&
                                              strstr(check.message, place_of(planted->line).text)),
                  "%s: expected %s of %s at %s, but %s is %s", planted->change, planted->count,
                  planted->check, place_of(planted->line).text, check.name, check.message);
}

static void planted_slowdowns_fail_at_their_lines(void **state)
{
    (void)state;
    static const slowdown planted[] = {
        {"strided", "diffuse", "global_store_sectors 8192 to 65536", "/* strided */"},
        {"double", "react", "fp64_operations 0 to", "/* double */"},
        {"conflicts", "transpose", "shared_bank_conflicts 0 to 63488", "/* conflicts */"},
        {"atomics", "mass", "global_atomics 32 to 1024", "/* atomics */"},
        {"divergent", "react", "divergent_branches 0 to 128", "/* divergent */"},
        {"occupancy", "diffuse", "occupancy 1 to 0.5", "DIFFUSE(diffuse, 0)"},
        {"synchronisation", "program", "synchronisations 1 to 5", "/* synchronisation */"},
        {"allocation", "program", "allocations 3 to 7", "/* allocation */"},
        {"download", "program", "copies 0 to 4", "/* download */"},
        {"download", "program", "blocking_copies 0 to 4", "/* download */"},
        {"copy", "program", "bytes_on_device", "/* copy */"}};
    source = lk_source_text_read(lk_gate_fixture("cost/changes.cu"));
    const char *base = count_costs("libexec/lockstep/cost_changes", "none");
    for (size_t i = 0; i < LK_COUNT(planted); i++)
        expect_caught(base, &planted[i]);
}

static void a_spill_fails_at_its_kernel(void **state)
{
    (void)state;
    source = lk_source_text_read(lk_gate_fixture("cost/changes.cu"));
    count_costs("libexec/lockstep/cost_changes", "spills");
    LK_EACH_CHECK (check, latest)
        if (strcmp(check.name, "spills") == 0)
            lk_gate_skip("spills are %s", check.message);
    expect_caught(count_costs("libexec/lockstep/cost_changes", "none"),
                  &(slowdown){"spills", "react", "spill_bytes 0 to", "/* spills */"});
}

static void harmless_changes_pass(void **state)
{
    (void)state;
    static const char *const changes[] = {"helper",   "long-indices", "grid-stride",
                                          "restrict", "renamed",      "block-shape",
                                          "padding",  "clamp",        "first-wait"};
    const char *base = count_costs("libexec/lockstep/cost_changes", "none");
    for (size_t i = 0; i < LK_COUNT(changes); i++) {
        compare_with(base, changes[i]);
        LK_EACH_CHECK (check, latest)
            lk_assert(check.status == LK_PASS, "%s: %s is %s", changes[i], check.name,
                      check.message);
        assert_int_equal(lk_result_count(latest, LK_PASS), 5);
    }
}

/* A row is a kernel, and its sectors of loads and of stores. Returns how many counts differ. */
static size_t count_differences(lk_text *differences)
{
    size_t count = 0, rows = 0;
    for (size_t line = 1; line <= source.count; line++) {
        const char *row = lk_source_text_line(&source, line);
        char *at = strchr(row, ' ');
        if (*row == '#' || !at)
            continue;
        lk_path name;
        lk_assert_ok(lk_path_format(&name, LK_ERR, "%.*s", (int)(at - row), row));
        const lk_cost_owner *kernel = lk_cost_file_find(counted.costs, name.text);
        lk_assert(kernel, "kernel %s has no costs", name.text);
        for (size_t cost = LK_COST_LOAD_SECTORS; kernel && cost <= LK_COST_STORE_SECTORS; cost++) {
            const double measured = strtod(at, &at), own = (double)kernel->total.counts[cost];
            if (fabs(own - measured) > 0.01 * measured && ++count)
                lk_text_printf(differences, "%s: %s %.0f, not %.0f; ", name.text,
                               lk_cost_names[cost], own, measured);
        }
        rows++;
    }
    assert_int_equal(rows, counted.costs->kernel_count);
    return count;
}

static void sectors_are_those_of_an_h100(void **state)
{
    (void)state;
    static lk_text differences;
    source = lk_source_text_read(lk_gate_fixture("cost/traffic.h100.txt"));
    lk_assert_ok(lk_benchmark_file_read(count_costs("libexec/lockstep/cost_traffic", "traffic"),
                                        (lk_benchmark_choice){0}, &counted, LK_ERR));
    const size_t count = count_differences(&differences);
    lk_assert(count == 0, "%s", lk_text_string(&differences));
    lk_gate_note("%zu kernels", counted.costs->kernel_count);

    /* Negative control: the count that the PTX alone would give for a load that ptxas merges. */
    lk_cost_file_find(counted.costs, "read_only_twice")->total.counts[LK_COST_LOAD_SECTORS] *= 2;
    assert_int_equal(count_differences(&differences), 1);
}

static const lk_gate gates[] = {
    LK_GATE(sectors_are_those_of_an_h100, LK_ON_HOST),
    LK_GATE(planted_slowdowns_fail_at_their_lines, LK_ON_HOST),
    LK_GATE(a_spill_fails_at_its_kernel, LK_ON_HOST),
    LK_GATE(harmless_changes_pass, LK_ON_HOST),
};

LK_SUITE("cost", gates)
