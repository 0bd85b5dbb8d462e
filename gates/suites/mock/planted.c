#include "planted.h"

#include <lockstep/assert.h>
#include <lockstep/faults.h>
#include <lockstep/gate.h>
#include <lockstep/process.h>
#include <lockstep/text.h>

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#define PLANTED(name, variant)                                                                     \
    ((const char *const[]){lk_gate_installed("libexec/lockstep/planted"), name, variant, NULL})

/* A failed assertion jumps out of the gate, so the latest run's result is kept here. */
static lk_result *latest;

static lk_result *fresh_result(void)
{
    unsetenv("CUDA_VISIBLE_DEVICES"); /* the mock honours it */
    lk_result_destroy(latest);
    latest = lk_result_create("mock");
    assert_non_null(latest);
    return latest;
}

static void run_with(const planted_bug *bug, const char *variant, lk_mock_run run)
{
    run.program.argv = PLANTED(bug->program, variant);
    run.capture = true;
    lk_assert_ok(lk_mock_run_program(&run, fresh_result(), LK_ERR));
}

static void run_plainly(const planted_bug *bug, const char *variant, lk_mock_options options)
{
    run_with(bug, variant, (lk_mock_run){.program.mock = options});
}

static void sweep(const planted_bug *bug, const char *variant)
{
    const lk_faults faults = {.program = {.argv = PLANTED(bug->program, variant)}};
    lk_assert_ok(lk_faults_run(&faults, fresh_result(), LK_ERR));
}

static void assert_clean(void)
{
    LK_EACH_CHECK (check, latest)
        lk_assert(check.status == LK_PASS, "the correct program: %s: %s", check.name,
                  check.message);
    assert_null(lk_result_get_finding(latest, 0).kind);
    assert_int_equal(lk_result_exit_code(latest), 0);
}

static bool names_all(const char *message, const planted_bug *bug)
{
    for (size_t i = 0; i < LK_COUNT(bug->words) && bug->words[i]; i++)
        if (!strstr(message, bug->words[i]))
            return false;
    return true;
}

static lk_finding_entry assert_found(const planted_bug *bug)
{
    const lk_finding_entry first = lk_result_get_finding(latest, 0);
    lk_assert(first.kind, "the planted %s was missed", bug->kind);
    assert_int_equal(lk_result_exit_code(latest), 1);
    LK_EACH_FINDING (finding, latest)
        if (strcmp(finding.kind, bug->kind) == 0 && names_all(finding.message, bug))
            return finding;
    lk_gate_fail("expected a %s that names \"%s\" and the rest, found %s: %s", bug->kind,
                 bug->words[0], first.kind, first.message);
}

static void note(const planted_bug *bug, lk_finding_entry finding)
{
    lk_gate_note("%s: %s", bug->kind, finding.message);
}

void bug_is_found(void **state)
{
    const planted_bug *bug = *state;
    char message[2048];
    run_plainly(bug, "correct", (lk_mock_options){.strict = true});
    assert_clean();
    run_plainly(bug, "bug", (lk_mock_options){.threads = 1});
    snprintf(message, sizeof message, "%s", assert_found(bug).message);
    run_plainly(bug, "bug", (lk_mock_options){.threads = 4});
    assert_string_equal(assert_found(bug).message, message);
    note(bug, assert_found(bug));
}

void bug_in_shared_page_is_found(void **state)
{
    enum { SET_USER_DISPATCH = 59 };
    if (prctl(SET_USER_DISPATCH, 0, 0, 0, 0) != 0)
        lk_gate_skip("this system cannot turn system calls into signals, as Linux does from 5.14");
    bug_is_found(state);
}

void bug_under_nvtx_is_found(void **state)
{
    static lk_process_outcome listed;
    const planted_bug *bug = *state;
    lk_assert_ok(lk_process_run(&(lk_process){.argv = PLANTED(NULL, NULL)}, &listed, LK_ERR));
    if (listed.exit_code == 0 && !strstr(listed.out, bug->program))
        lk_gate_skip("Lockstep was built with a toolkit that lacks nvtx3/nvToolsExtMem.h");
    bug_is_found(state);
}

void bug_is_swept_up(void **state)
{
    const planted_bug *bug = *state;
    sweep(bug, "correct");
    assert_clean();
    run_plainly(bug, "bug", (lk_mock_options){.strict = true});
    assert_clean();
    sweep(bug, "bug");
    const lk_finding_entry finding = assert_found(bug);
    assert_string_equal(finding.point, bug->point);
    note(bug, finding);
}

void bug_breaks_the_trace(void **state)
{
    const planted_bug *bug = *state;
    const lk_mock_run run = {.expect = lk_gate_fixture("planted/missed_swap.trace")};
    run_with(bug, "correct", run);
    assert_clean();
    run_plainly(bug, "bug", (lk_mock_options){.strict = true});
    assert_clean();
    run_with(bug, "bug", run);
    note(bug, assert_found(bug));
}

void program_is_clean(void **state)
{
    run_plainly(*state, "correct", (lk_mock_options){.strict = true});
    assert_clean();
}

void program_survives_a_sweep(void **state)
{
    sweep(*state, "correct");
    assert_clean();
}

void only_an_allowed_abort_passes(void **state)
{
    const planted_bug *bug = *state;
    const lk_faults faults = {
        .program = {.argv = PLANTED(bug->program, "bug"), .mock.allow_crash = true}};
    lk_assert_ok(lk_faults_run(&faults, fresh_result(), LK_ERR));
    assert_int_equal(lk_result_exit_code(latest), 0);
    sweep(bug, "bug");
    const lk_finding_entry crash = assert_found(bug);
    assert_true(crash.host_code && strstr(crash.host_code, "errors.cu:"));
    note(bug, crash);
}

void program_recovers(void **state)
{
    sweep(*state, "correct");
    assert_clean();
    assert_true(lk_result_get_metric(latest, "recovered_runs") == 1);
}

void only_strict_objects(void **state)
{
    run_plainly(*state, "correct", (lk_mock_options){0});
    assert_clean();
    run_plainly(*state, "correct", (lk_mock_options){.strict = true});
    note(*state, assert_found(*state));
}

void program_is_clean_on_three_devices(void **state)
{
    run_plainly(*state, "correct", (lk_mock_options){.strict = true, .devices = 3});
    assert_clean();
    assert_true(lk_result_get_metric(latest, "launches") == 1 + 3);
}

void twins_pass_in_one_process(void **state)
{
    (void)state;
    run_plainly(&(planted_bug){.program = "twins"}, NULL, (lk_mock_options){0});
    assert_clean();
}

void twins_pass_on_the_gpu(void **state)
{
    (void)state;
    static lk_process_outcome ended;
    lk_assert_ok(lk_process_run(&(lk_process){.argv = PLANTED("twins", NULL)}, &ended, LK_ERR));
    if (strstr(ended.err, "libcudart"))
        lk_gate_skip("NVIDIA's libcudart.so.13 is not on the library path");
    lk_assert(ended.exit_code == 0, "the twins %s: %s", ended.ending, ended.err);
    lk_gate_note("%s", ended.out);
}
