/* A plan before it runs: whether it can, in what order, and its JSON form. */
#include "harness.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

enum { MAX_VARIANTS = 1024 };

const char *lk_bench_case(const lk_bench_variant *variant)
{
    return variant->case_name ? variant->case_name : variant->name;
}

const char *lk_bench_kind_name(lk_bench_kind kind)
{
    static const char *const names[] = {
        [LK_BENCH_CPU] = "cpu", [LK_BENCH_MOCK] = "mock", [LK_BENCH_GPU] = "gpu"};
    return names[kind];
}

const char *lk_bench_measured_on(const lk_bench_variant *variant, const lk_bench_record *record)
{
    return lk_bench_kind_name(variant->on_host ? LK_BENCH_CPU : record->target.kind);
}

void lk_bench_schedule(const lk_bench_plan *plan, size_t event, size_t *variant, size_t *repeat)
{
    bool back_to_back = false;
    for (size_t i = 0; i < plan->variant_count; i++)
        back_to_back = back_to_back || plan->variants[i].open;
    *variant = back_to_back ? event / plan->repeats : event % plan->variant_count;
    *repeat = back_to_back ? event % plan->repeats : event / plan->variant_count;
}

static lk_status validate_variant(const lk_bench_plan *plan, size_t index,
                                  const lk_bench_target *target, lk_error *err)
{
    const lk_bench_variant *variant = &plan->variants[index];
    if (!variant->name || !*variant->name)
        return lk_fail(err, LK_ERR_ARGUMENT, "variant %zu has no name", index);
    for (const lk_bench_variant *other = plan->variants; other < variant; other++) {
        if (strcmp(other->name, variant->name) == 0)
            return lk_fail(err, LK_ERR_ARGUMENT, "the variant '%s' is there twice", variant->name);
        if ((other->verified || variant->verified) &&
            strcmp(lk_bench_case(other), lk_bench_case(variant)) == 0)
            return lk_fail(err, LK_ERR_ARGUMENT,
                           "'%s' and '%s' share a case, but one has no checksum", other->name,
                           variant->name);
    }
    if (!variant->construct || !variant->window || !variant->inspect)
        return lk_fail(err, LK_ERR_ARGUMENT, "variant '%s' needs construct, window and inspect",
                       variant->name);
    if (!(isfinite(variant->work + variant->bytes) && variant->work >= 0 && variant->bytes >= 0))
        return lk_fail(err, LK_ERR_ARGUMENT, "variant '%s' has %g units of work and %g bytes",
                       variant->name, variant->work, variant->bytes);
    if (target && !variant->on_host && !(target->synchronise && target->enqueue))
        return lk_fail(err, LK_ERR_ARGUMENT, "variant '%s' needs a stream, and the target has none",
                       variant->name);
    return LK_OK;
}

lk_status lk_bench_validate(const lk_bench_plan *plan, const lk_bench_target *target, lk_error *err)
{
    if (!plan->workload || !plan->unit)
        return lk_fail(err, LK_ERR_ARGUMENT, "a plan needs a workload's name and a unit of work");
    if (plan->variant_count < 1 || plan->variant_count > MAX_VARIANTS)
        return lk_fail(err, LK_ERR_ARGUMENT, "a plan has 1 to %d variants, not %zu", MAX_VARIANTS,
                       plan->variant_count);
    const size_t most_repeats = LK_BENCH_MAX_EVENTS / plan->variant_count;
    if (plan->repeats < 1 || plan->repeats > most_repeats)
        return lk_fail(err, LK_ERR_ARGUMENT, "this plan can have 1 to %zu repeats, not %zu",
                       most_repeats, plan->repeats);
    if (!(isfinite(plan->max_wall_seconds) && plan->max_wall_seconds >= 0))
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "the wall-time limit is %g; it must be finite and positive",
                       plan->max_wall_seconds);
    for (size_t i = 0; i < plan->variant_count; i++)
        LK_TRY(validate_variant(plan, i, target, err));

    if (!target || target->kind != LK_BENCH_GPU)
        return LK_OK;
    if (plan->max_wall_seconds == 0)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "timing on a GPU needs a limit, such as --max-wall-seconds 120");
    if (target->selected_gpus != 1)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "timing needs exactly one selected GPU, and %d are; name one in "
                       "CUDA_VISIBLE_DEVICES",
                       target->selected_gpus);
    return LK_OK;
}

static json_t *variant_json(const lk_bench_variant *variant)
{
    return json_pack("{s:o, s:o, s:o, s:f, s:f, s:b, s:b, s:b}", "variant",
                     lk_result_string(variant->name), "case",
                     lk_result_string(lk_bench_case(variant)), "loop",
                     lk_result_string(variant->loop ? variant->loop : ""), "work", variant->work,
                     "bytes", variant->bytes, "on_host", variant->on_host, "timing_only",
                     variant->timing_only, "force_history_valid", variant->force_history_valid);
}

static json_t *setting_json(double value)
{
    const bool whole = fabs(value) < 0x1p53 && value == floor(value);
    return whole ? json_integer((json_int_t)value) : json_real(value);
}

json_t *lk_bench_plan_json(const lk_bench_plan *plan)
{
    json_t *settings = json_object(), *variants = json_array(), *schedule = json_array();
    int failed = 0;
    for (size_t i = 0; i < plan->setting_count; i++)
        failed |= json_object_set_new(settings, plan->settings[i].name,
                                      setting_json(plan->settings[i].value));
    for (size_t i = 0; i < plan->variant_count; i++)
        failed |= json_array_append_new(variants, variant_json(&plan->variants[i]));
    for (size_t event = 0; event < plan->variant_count * plan->repeats; event++) {
        size_t variant, repeat;
        lk_bench_schedule(plan, event, &variant, &repeat);
        failed |= json_array_append_new(schedule,
                                        json_pack("{s:o, s:I}", "variant",
                                                  lk_result_string(plan->variants[variant].name),
                                                  "repeat", (json_int_t)repeat));
    }
    json_t *limit = plan->max_wall_seconds > 0 ? json_real(plan->max_wall_seconds) : json_null();
    json_t *whole = json_pack("{s:i, s:o, s:o, s:I, s:o, s:o, s:o, s:o}", "schema_version",
                              LK_BENCH_SCHEMA_VERSION, "workload", lk_result_string(plan->workload),
                              "unit", lk_result_string(plan->unit), "repeats",
                              (json_int_t)plan->repeats, "max_wall_seconds", limit, "settings",
                              settings, "variants", variants, "schedule", schedule);
    if (!failed)
        return whole;
    json_decref(whole);
    return NULL;
}

lk_status lk_bench_print_plan(const lk_bench_plan *plan, FILE *stream, lk_error *err)
{
    LK_TRY(lk_bench_validate(plan, NULL, err));
    json_t *json = lk_bench_plan_json(plan);
    const bool printed = json && json_dumpf(json, stream, JSON_INDENT(2)) == 0 &&
                         fputc('\n', stream) != EOF && fflush(stream) == 0;
    json_decref(json);
    return printed ? LK_OK : lk_fail(err, LK_ERR_IO, "cannot print the plan");
}
