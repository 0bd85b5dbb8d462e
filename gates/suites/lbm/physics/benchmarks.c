/* The shipped cases with published values, through the same loop as `lockstep run`. */
#include "physics.h"

#include <lockstep/file.h>
#include <lockstep/lbm_oracle.h>
#include <lockstep/lbm_run.h>
#include <lockstep/result_file.h>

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
    const json_t *health = json_array_get(json_object_get(lk_result_json(result), "checks"), 0);
    lk_assert(lk_check_status_of(health) == LK_PASS, "%s: %s", path,
              lk_json_text(health, "message"));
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
    size_t index;
    json_t *whole = lk_result_json(result), *check;
    json_array_foreach (json_object_get(whole, "checks"), index, check)
        if (strcmp(lk_json_text(check, "name"), metric) == 0)
            return lk_check_status_of(check) == LK_FAIL &&
                   json_object_get(json_object_get(whole, "metrics"), metric);
    return false;
}

void benchmark_is_met(void **state)
{
    const benchmark_study *study = *state;
    lk_path relative;
    lk_assert_ok(lk_path_format(&relative, LK_ERR, "cases/%s", study->file));
    const char *path = lk_gate_fixture(relative.text);

    lk_result *result = run_case(path, lk_gate_scratch("run"));
    size_t index;
    json_t *check;
    json_array_foreach (json_object_get(lk_result_json(result), "checks"), index, check) {
        const char *name = lk_json_text(check, "name"), *message = lk_json_text(check, "message");
        lk_assert(lk_check_status_of(check) == LK_PASS, "%s: %s is %s", study->file, name, message);
        if (index > 0)
            lk_gate_note("%s %s", name, message);
    }
    lk_result_adopt(lk_gate_result(), lk_result_json(result), study->file);
    lk_result_destroy(result);

    result = run_case(altered_case(path, study->altered), NULL);
    lk_assert(misses(result, study->spoiled), "the negative control %s did not spoil %s",
              study->altered, study->spoiled);
    lk_result_destroy(result);
}
