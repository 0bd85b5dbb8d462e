/* The inside of a gate's process: what its body may call, and how its verdict is reached. */
#include "gate_process.h"

#include "goldens.h"
#include "protocol.h"

#include <lockstep/result_file.h>
#include <lockstep/scratch.h>
#include <lockstep/text.h>

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { FINDINGS_IN_MESSAGE = 5 };

static const int crash_signals[] = {SIGFPE, SIGILL, SIGSEGV, SIGBUS, SIGSYS};

/* CMocka passes a test nothing but its state, and a process runs one gate. */
static struct {
    const char *suite;
    const lk_gate *gate;
    lk_device_choice device;
    const lk_mock *mock; /* NULL unless the gate runs on it */
    unsigned expected_findings;
    lk_path fixtures, folder;
    lk_result *result;
    json_t *goldens, *paths;
    lk_text note, reason;
    bool skipped, finished;
    struct sigaction on_crash[LK_COUNT(crash_signals)];
} current;

void lk_gate_fail(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    lk_text_vprintf(&current.reason, format, args);
    va_end(args);
    fail();
    abort();
}

static void require(lk_status status, const lk_error *err)
{
    if (status != LK_OK)
        lk_gate_fail("%s", err->message);
}

bool lk_gate_on_gpu(void)
{
    return current.device.target == LK_TARGET_GPU;
}

lk_result *lk_gate_result(void)
{
    return current.result;
}

void lk_gate_note(const char *format, ...)
{
    if (current.note.length)
        lk_text_printf(&current.note, "; ");
    va_list args;
    va_start(args, format);
    lk_text_vprintf(&current.note, format, args);
    va_end(args);
}

const lk_mock *lk_gate_mock(void)
{
    if (!current.mock)
        lk_gate_fail("this gate needs the mock, so it must be declared LK_ON_MOCK");
    return current.mock;
}

static void judge_mock(void)
{
    if (!current.mock)
        return;
    const lk_mock_record record = current.mock->record();
    size_t unexpected = 0;
    for (size_t i = 0; i < record.finding_count; i++) {
        const lk_mock_finding *finding = &record.findings[i];
        if (finding->allowed || (current.expected_findings >> finding->kind & 1U))
            continue;
        const char *kind = lk_finding_kind_name(finding->kind);
        lk_result_finding(current.result, kind, "%s", finding->message);
        if (++unexpected <= FINDINGS_IN_MESSAGE)
            lk_text_printf(&current.reason, "%s: %s\n", kind, finding->message);
    }
    if (record.unsupported_count)
        lk_gate_fail("the mock could not follow the gate: %s", record.unsupported[0]);
    if (unexpected)
        lk_gate_fail("the mock has %zu unexpected finding%s", unexpected,
                     unexpected == 1 ? "" : "s");
}

static void judge_added_checks(void)
{
    LK_EACH_CHECK (check, current.result)
        if (check.status == LK_FAIL)
            lk_gate_fail("%s: %s", check.name, check.message);
}

void lk_gate_mock_reset(lk_mock_options options)
{
    judge_mock();
    options.strict = true;
    current.expected_findings = 0;
    lk_error err;
    require(lk_gate_mock()->reset(&options, &err), &err);
}

void lk_gate_expect_finding(lk_finding_kind kind, const char *words)
{
    const lk_mock_record record = lk_gate_mock()->record();
    for (size_t i = 0; i < record.finding_count; i++)
        if (record.findings[i].kind == kind && strstr(record.findings[i].message, words)) {
            current.expected_findings |= 1U << kind;
            return;
        }
    lk_gate_fail("expected a finding of kind %s with '%s'; the mock has %zu%s%s",
                 lk_finding_kind_name(kind), words, record.finding_count,
                 record.finding_count ? ", the first being: " : "",
                 record.finding_count ? record.findings[0].message : "");
}

void lk_gate_skip(const char *format, ...)
{
    judge_mock();
    judge_added_checks();
    va_list args;
    va_start(args, format);
    lk_text_vprintf(&current.reason, format, args);
    va_end(args);
    current.skipped = true;
    skip();
    abort();
}

static const char *kept_path(const char *folder, const char *name)
{
    lk_path full;
    lk_error err;
    require(lk_path_format(&full, &err, "%s%s%s", folder, *name ? "/" : "", name), &err);
    json_t *path = json_string_nocheck(full.text);
    if (json_array_append_new(current.paths, path) != 0)
        lk_gate_fail("no host memory for a path");
    return json_string_value(path);
}

const char *lk_gate_fixture(const char *relative)
{
    return kept_path(current.fixtures.text, relative);
}

const char *lk_gate_installed(const char *relative)
{
    lk_path path;
    lk_error err;
    require(lk_path_installed(&path, relative, &err), &err);
    return kept_path(path.text, "");
}

const char *lk_gate_scratch(const char *name)
{
    return kept_path(current.folder.text, name);
}

static void report_golden(const char *name, const char *found)
{
    const char *earlier = lk_json_text(json_object_get(current.goldens, name), "checksum");
    if (*earlier && strcmp(earlier, found) != 0)
        lk_gate_fail("golden %s: found %s, and then %s", name, earlier, found);
    json_t *entry = json_pack("{ss so sb}", "checksum", found, "recorded_on",
                              lk_result_string(current.device.name), "gpu", lk_gate_on_gpu());
    if (json_object_set_new(current.goldens, name, entry) != 0)
        lk_gate_fail("cannot record the golden %s", name);
}

void lk_gate_golden(const char *name, uint64_t checksum)
{
    char found[17];
    snprintf(found, sizeof found, "%016" PRIx64, checksum);
    if (getenv(LK_ENV_GATE_UPDATE)) {
        report_golden(name, found);
        return;
    }
    json_t *goldens;
    lk_error err;
    require(lk_goldens_read(current.fixtures.text, current.suite, &goldens, &err), &err);
    const json_t *stored = json_object_get(goldens, name);
    lk_status status = LK_OK;
    if (!stored)
        status = lk_fail(&err, LK_ERR_CHECK, "none is stored");
    else if (strcmp(lk_json_text(stored, "checksum"), found) != 0)
        status = lk_fail(&err, LK_ERR_CHECK, "expected %s (recorded on %s)",
                         lk_json_text(stored, "checksum"), lk_json_text(stored, "recorded_on"));
    json_decref(goldens);
    if (status != LK_OK)
        lk_gate_fail("golden %s: %s, found %s; if that is right, repeat with --update-goldens",
                     name, err.message, found);
}

static void choose_device(lk_target wanted)
{
    lk_error err;
    const lk_gate_device runs_on = current.gate->runs_on;
    if (runs_on == LK_ON_HOST) {
        current.device = (lk_device_choice){.target = LK_TARGET_CPU, .name = "the host"};
        return;
    }
    const lk_target target = runs_on == LK_ON_MOCK ? LK_TARGET_MOCK : wanted;
    require(lk_choose_device(target, &current.device, &err), &err);
    lk_keep_gpu_context(&current.device);
    if (lk_gate_on_gpu())
        return;
    if (runs_on == LK_ON_GPU)
        lk_gate_skip("needs a GPU");
    require(lk_mock_open(NULL, &current.mock, &err), &err);
    require(current.mock->reset(&(lk_mock_options){.strict = true}, &err), &err);
}

static void run_body(void **state)
{
    /* CMocka would catch a crash and carry on; uncaught, a sanitizer or debugger can show it. */
    for (size_t i = 0; i < LK_COUNT(crash_signals); i++)
        sigaction(crash_signals[i], &current.on_crash[i], NULL);
    lk_error err;
    require(lk_fixtures_folder(NULL, &current.fixtures, &err), &err);
    choose_device(*(const lk_target *)*state);

    void *data = (void *)current.gate->data;
    current.gate->body(&data);
    if (current.mock)
        current.mock->check_leaks();
    judge_mock();
    judge_added_checks();
    current.finished = true;
}

static lk_check_status run_under_cmocka(lk_target device)
{
    for (size_t i = 0; i < LK_COUNT(crash_signals); i++)
        sigaction(crash_signals[i], NULL, &current.on_crash[i]);
    const struct CMUnitTest tests[] = {
        {.name = current.gate->name, .test_func = run_body, .initial_state = &device}};
    if (cmocka_run_group_tests_name(current.suite, tests, NULL, NULL) != 0)
        return LK_FAIL;
    if (current.finished)
        return LK_PASS;
    if (current.skipped && current.reason.length)
        return LK_SKIP;
    lk_text_printf(&current.reason, "skipped without a reason; lk_gate_skip takes one");
    return LK_FAIL;
}

static lk_status conclude(lk_check_status verdict, bool supervised, lk_error *err)
{
    const lk_text *message = verdict == LK_PASS ? &current.note : &current.reason;
    lk_result_check(current.result, current.gate->name, verdict, "%s", lk_text_string(message));
    if (!supervised) {
        lk_scratch_remove(&current.folder);
        lk_result_print(current.result, stdout);
        return LK_OK;
    }
    if (json_object_set(lk_result_json(current.result), "goldens", current.goldens) != 0)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for the gate's result");
    lk_path path;
    LK_TRY(lk_path_format(&path, err, "%s/" LK_GATE_RESULT_FILE, current.folder.text));
    return lk_result_write_json(current.result, path.text, err);
}

lk_status lk_gate_process(const char *suite, const lk_gate *gate, lk_target device,
                          lk_check_status *verdict, lk_error *err)
{
    current.suite = suite;
    current.gate = gate;
    current.result = lk_result_create(suite);
    current.goldens = json_object();
    current.paths = json_array();
    if (!current.result || !current.goldens || !current.paths)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for the gate");

    const char *folder = getenv(LK_ENV_GATE_FOLDER);
    const bool supervised = folder != NULL;
    LK_TRY(folder ? lk_path_format(&current.folder, err, "%s", folder)
                  : lk_scratch_create(&current.folder, err));
    unsetenv(LK_ENV_GATE_FOLDER); /* a program that the gate starts must not write its verdict */
    if (!supervised)
        unsetenv(LK_ENV_GATE_UPDATE);
    *verdict = run_under_cmocka(device);
    return conclude(*verdict, supervised, err);
}
