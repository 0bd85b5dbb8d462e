/* What the case files of all solvers have in common. */
#include <lockstep/run.h>

#include <float.h>
#include <math.h>
#include <string.h>

static uint64_t read_steps(lk_json section, const char *key, uint64_t fallback)
{
    return (uint64_t)lk_json_integer(lk_json_get(section, key), 1, LK_RUN_MAX_STEPS,
                                     (int64_t)fallback);
}

static void read_length(lk_json section, double time_step, lk_run_settings *settings)
{
    const lk_json time = lk_json_get(section, "time");
    settings->steps = read_steps(section, "steps", settings->steps);
    if (!time.value)
        return;
    if (lk_json_get(section, "steps").value)
        lk_json_refuse(time, "give either \"time\" or \"steps\", not both");
    const double steps = round(lk_json_number(time, 0, DBL_MAX, 0) / time_step);
    if (steps >= 1 && steps <= (double)LK_RUN_MAX_STEPS)
        settings->steps = (uint64_t)steps;
    else
        lk_json_refuse(time, "that is %g steps of %g; a run has 1 to %g steps", steps, time_step,
                       (double)LK_RUN_MAX_STEPS);
}

static void read_expectation(lk_json entry, lk_expectation *expectation)
{
    lk_json_keys(entry, "metric, value, percent, within");
    const lk_json metric = lk_json_need(entry, "metric");
    const char *name = lk_json_string(metric, "");
    if (strlen(name) >= sizeof expectation->metric)
        lk_json_refuse(metric, "the name is longer than %zu bytes", sizeof expectation->metric - 1);
    snprintf(expectation->metric, sizeof expectation->metric, "%s", name);
    expectation->value = lk_json_number(lk_json_need(entry, "value"), -DBL_MAX, DBL_MAX, 0);

    const lk_json percent = lk_json_get(entry, "percent"), within = lk_json_get(entry, "within");
    if (!percent.value == !within.value)
        lk_json_refuse(entry, "give one tolerance: \"percent\" or \"within\"");
    expectation->tolerance = lk_json_number(percent, 0, 100, 0) / 100 * fabs(expectation->value) +
                             lk_json_number(within, 0, DBL_MAX, 0);
}

void lk_run_settings_read(lk_json section, double time_step, const char *own_keys,
                          lk_run_settings *settings)
{
    char keys[512];
    snprintf(keys, sizeof keys,
             "steps, time, check_every, record_every, fields_every, checkpoint_every, expect%s%s",
             *own_keys ? ", " : "", own_keys);
    lk_json_keys(section, keys);
    read_length(section, time_step, settings);
    settings->check_every =
        read_steps(section, "check_every", settings->check_every ? settings->check_every : 1);
    settings->record_every =
        read_steps(section, "record_every", settings->record_every ? settings->record_every : 1);
    settings->fields_every = read_steps(section, "fields_every", settings->fields_every);
    settings->checkpoint_every =
        read_steps(section, "checkpoint_every", settings->checkpoint_every);

    const lk_json expect = lk_json_get(section, "expect");
    settings->expectation_count = lk_json_length(expect, 0, LK_MAX_EXPECTATIONS);
    for (size_t i = 0; i < settings->expectation_count; i++)
        read_expectation(lk_json_item(expect, i), &settings->expectations[i]);
}

char *lk_case_read_path(lk_json at)
{
    const char *name = lk_json_string(at, NULL);
    if (!name)
        return NULL;
    const char *slash = strrchr(at.file->name, '/');
    const int folder = slash && name[0] != '/' ? (int)(slash + 1 - at.file->name) : 0;
    char *path = NULL;
    if (asprintf(&path, "%.*s%s", folder, at.file->name, name) >= 0)
        return path;
    lk_json_refuse(at, "no memory for the path");
    return NULL;
}

double lk_case_read_spacing(lk_json root, int cells)
{
    const double smallest = 1e-50, largest = 1e50; /* any system of units fits within these */
    const lk_json length = lk_json_get(root, "length"), spacing = lk_json_get(root, "spacing");
    if (length.value && spacing.value)
        lk_json_refuse(spacing, "give either \"length\" or \"spacing\", not both");
    return lk_json_number(spacing, smallest, largest,
                          lk_json_number(length, smallest, largest, 1) / cells);
}
