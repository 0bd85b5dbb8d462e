/* The shipped cases with published values, through the same loop as `lockstep run`. */
#include "physics.h"

#include <lockstep/file.h>
#include <lockstep/lbm_oracle.h>
#include <lockstep/lbm_run.h>
#include <lockstep/result_file.h>
#include <math.h>

#include <jansson.h>
#include <string.h>

/* `folder` may be NULL. The run must be healthy, and have judged every expectation. */
static lk_result *run_case(const char *path, const char *folder)
{
    lk_simulation simulation;
    lk_result *result = lk_result_create("run");
    assert_non_null(result);
    lk_assert_ok(
        lk_lbm_simulate(path, lk_gate_on_gpu() ? NULL : lk_lbm_oracle, &simulation, LK_ERR));
    lk_assert_ok(lk_run(&simulation, &(lk_run_options){.case_path = path, .folder = folder}, result,
                        LK_ERR));
    const lk_check health = lk_result_get_check(result, 0);
    lk_assert(health.status == LK_PASS, "%s: %s", path, health.message);
    lk_assert(simulation.settings.expectation_count > 0, "%s expects nothing", path);
    assert_int_equal(lk_result_count(result, LK_PASS) + lk_result_count(result, LK_FAIL),
                     1 + simulation.settings.expectation_count);
    lk_simulation_free(&simulation);
    return result;
}

static const char *altered_case(const char *path, const char *changes)
{
    json_t *whole = NULL;
    lk_assert_ok(lk_json_file_read(path, &whole, LK_ERR));
    json_t *sections = json_loads(changes, 0, NULL), *section;
    assert_int_equal(json_object_update_recursive(whole, sections), 0);
    const char *name;
    json_object_foreach (sections, name, section)
        if (json_is_null(section))
            json_object_del(whole, name);
    json_decref(sections);
    const char *altered = lk_gate_scratch("altered.json");
    lk_assert_ok(lk_json_file_write(whole, 0, altered, LK_ERR));
    json_decref(whole);
    return altered;
}

/* The run gave the metric, and it was outside its limit. */
static bool misses(lk_result *result, const char *metric)
{
    LK_EACH_CHECK (check, result)
        if (strcmp(check.name, metric) == 0)
            return check.status == LK_FAIL && !isnan(lk_result_get_metric(result, metric));
    return false;
}

void benchmark_is_met(void **state)
{
    const benchmark_study *study = *state;
    lk_path relative;
    lk_assert_ok(lk_path_format(&relative, LK_ERR, "cases/%s", study->file));
    const char *path = lk_gate_fixture(relative.text);

    lk_result *result = run_case(path, lk_gate_scratch("run"));
    LK_EACH_CHECK (check, result) {
        const char *name = check.name, *message = check.message;
        lk_assert(check.status == LK_PASS, "%s: %s is %s", study->file, name, message);
        if (check.index > 0)
            lk_gate_note("%s %s", name, message);
    }
    lk_result_adopt(lk_gate_result(), lk_result_json(result), study->file);
    lk_result_destroy(result);

    result = run_case(altered_case(path, study->altered), NULL);
    lk_assert(misses(result, study->spoiled), "the negative control %s did not spoil %s",
              study->altered, study->spoiled);
    lk_result_destroy(result);
}
