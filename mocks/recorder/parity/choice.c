#include "recorder/parity/choice.h"

static void apply_rules(const lk_gpu_kernel *kernel, lk_kernel_plan *plan)
{
    const lk_recording *asked = &lk_recorder.asked;
    bool any_chosen = false, is_ignored = false;
    for (const lk_kernel_rule *rule = asked->rules; rule < asked->rules + asked->rule_count;
         rule++) {
        any_chosen |= rule->kind == LK_KERNEL_CHOSEN;
        if (!lk_kernel_rule_names(rule, kernel->name))
            continue;
        plan->is_chosen |= rule->kind == LK_KERNEL_CHOSEN;
        is_ignored |= rule->kind == LK_KERNEL_IGNORED;
        if (rule->kind < LK_KERNEL_ULP)
            continue;
        lk_kernel_tolerance *tolerance = &plan->tolerance;
        tolerance->is_given = true;
        *(rule->kind == LK_KERNEL_ULP    ? &tolerance->ulp
          : rule->kind == LK_KERNEL_RTOL ? &tolerance->rtol
                                         : &tolerance->atol) = rule->amount;
    }
    plan->is_chosen = (plan->is_chosen || !any_chosen) && !is_ignored;
}

/* Kernels of different modules may share a name, and so they share a verdict but not a plan. */
lk_kernel_plan *lk_kernel_plan_of(const lk_gpu_kernel *kernel)
{
    static lk_table plans;
    uint64_t *known = lk_slot_of(&plans, kernel);
    if (!*known) {
        lk_kernel_plan *plan = lk_zeroed(sizeof *plan);
        apply_rules(kernel, plan);
        if (kernel->code)
            plan->survey = lk_survey_kernel(kernel->code);
        *known = (uintptr_t)plan;
    }
    return (lk_kernel_plan *)(uintptr_t)*known;
}

bool lk_launch_is_chosen(const lk_kernel_plan *plan, uint64_t earlier)
{
    const uint64_t every = lk_recorder.asked.every ? lk_recorder.asked.every : 1;
    return plan->is_chosen && !plan->is_given_up && earlier % every == 0 &&
           (!lk_recorder.asked.first || earlier / every < lk_recorder.asked.first);
}
