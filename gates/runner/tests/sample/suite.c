/* A suite with every way for a gate to end, for the runner's own tests. */
#include <lockstep/gate.h>

#include <lockstep/file.h>

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static void passes(void **state)
{
    assert_string_equal(*state, "data");
    assert_int_equal(lk_file_write(lk_gate_scratch("left-behind"), "x", 1, NULL), LK_OK);
    lk_gate_note("in %s", lk_gate_scratch(""));
    lk_result_metric(lk_gate_result(), "cells", 42);
}

static void asserts(void **state)
{
    (void)state;
    assert_string_equal("<found>", "expected");
}

static void crashes(void **state)
{
    (void)state;
    puts("last words");
    raise(SIGKILL);
}

static void hangs(void **state)
{
    (void)state;
    pause();
}

static void exits_early(void **state)
{
    (void)state;
    exit(0);
}

static void exit_badly(void)
{
    _exit(23);
}

static void fails_at_exit(void **state)
{
    (void)state;
    atexit(exit_badly);
}

static void adds_a_failed_check(void **state)
{
    (void)state;
    lk_result_check(lk_gate_result(), "mass", LK_FAIL, "drifted");
}

static void skips(void **state)
{
    (void)state;
    lk_gate_skip("no moon tonight");
}

static void skips_after_a_failed_check(void **state)
{
    adds_a_failed_check(state);
    skips(state);
}

static void skips_silently(void **state)
{
    (void)state;
    skip();
}

static void golden(void **state)
{
    const char *value = getenv(*state);
    lk_gate_golden("field", value ? strtoull(value, NULL, 16) : 0);
}

/* Allocates 64 bytes on the device and never frees them. */
static void leaks(void **state)
{
    (void)state;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *context = NULL;
    int (*init)(unsigned), (*retain)(void **, int), (*enter)(void *), (*alloc)(uint64_t *, size_t);
    *(void **)&init = dlsym(driver, "cuInit");
    *(void **)&retain = dlsym(driver, "cuDevicePrimaryCtxRetain");
    *(void **)&enter = dlsym(driver, "cuCtxSetCurrent");
    *(void **)&alloc = dlsym(driver, "cuMemAlloc_v2");
    uint64_t buffer;
    assert_int_equal(init(0), 0);
    assert_int_equal(retain(&context, 0), 0);
    assert_int_equal(enter(context), 0);
    assert_int_equal(alloc(&buffer, 64), 0);
}

static void leaks_and_resets(void **state)
{
    leaks(state);
    lk_gate_mock()->check_leaks();
    lk_gate_mock_reset((lk_mock_options){0});
}

static void leaks_as_expected(void **state)
{
    leaks(state);
    lk_gate_mock()->check_leaks();
    lk_gate_expect_finding(LK_FINDING_LEAK, "64");
}

static void misses_its_finding(void **state)
{
    (void)state;
    lk_gate_expect_finding(LK_FINDING_STREAM_RACE, "");
}

static void calls_the_unsupported(void **state)
{
    (void)state;
    int (*destroy)(void *);
    *(void **)&destroy = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuDestroyExternalMemory");
    assert_int_not_equal(destroy(NULL), 0);
}

static const lk_gate gates[] = {
    {"passes", passes, LK_ON_HOST, "data"},
    LK_GATE(asserts, LK_ON_HOST),
    LK_GATE(crashes, LK_ON_HOST),
    LK_GATE(hangs, LK_ON_HOST),
    LK_GATE(exits_early, LK_ON_HOST),
    LK_GATE(fails_at_exit, LK_ON_HOST),
    LK_GATE(adds_a_failed_check, LK_ON_HOST),
    LK_GATE(skips, LK_ON_HOST),
    LK_GATE(skips_after_a_failed_check, LK_ON_HOST),
    LK_GATE(skips_silently, LK_ON_HOST),
    {"golden_first", golden, LK_ON_HOST, "SAMPLE_FIRST"},
    {"golden_second", golden, LK_ON_HOST, "SAMPLE_SECOND"},
    {"needs_gpu", asserts, .runs_on = LK_ON_GPU},
    LK_GATE(leaks, LK_ON_ANY_DEVICE),
    LK_GATE(leaks_and_resets, LK_ON_MOCK),
    LK_GATE(leaks_as_expected, LK_ON_MOCK),
    LK_GATE(misses_its_finding, LK_ON_MOCK),
    LK_GATE(calls_the_unsupported, LK_ON_MOCK),
};

LK_SUITE("sample", gates)
