#include "recorder/parity/parity.h"

#include "control/options.h"
#include "frameworks/kokkos_races.h"
#include "recorder/callers.h"
#include "recorder/contexts.h"
#include "recorder/parity/choice.h"

/* The launch in hand. */
static struct {
    const lk_gpu_kernel *kernel;
    lk_kernel_plan *plan;
    uint64_t number; /* among those of its kernel, from 1 */
    bool is_replayed;
    lk_replay replay;
    const char *finding; /* the kind of one that leaves its results open */
    bool depends_on_schedule;
    lk_kernel_tally tally;
    lk_text reason;
} now;

LK_PRINTF(2, 3) static void decide(lk_kernel_verdict verdict, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    lk_text_vprintf(&now.reason, format, args);
    va_end(args);
    now.tally.verdict = verdict;
}

/* Returns whether it is to be repeated. */
static bool begin(const lk_gpu_kernel *kernel)
{
    lk_text_free(&now.reason);
    now = (__typeof__(now)){
        kernel, lk_kernel_plan_of(kernel),
        .tally = {kernel->name,
                  kernel->code ? lk_ptx_exactness_label(kernel->properties.inexact) : "",
                  .launches = 1}};
    const lk_table_entry *place =
        lk_table_find(&lk_recorder.tallies.places, kernel->name, strlen(kernel->name));
    now.number = 1 + (place ? lk_recorder.tallies.kernels.items[place->value - 1].launches : 0);
    if (!lk_launch_is_chosen(now.plan, now.number - 1))
        return false;
    now.plan->is_given_up = !kernel->code || now.plan->survey.uses_textures;
    if (!kernel->code && lk_find_calling_library())
        decide(LK_BITS_UNJUDGED, "NVIDIA's %s launches it, and has no PTX for it",
               lk_find_calling_library());
    else if (!kernel->code)
        decide(LK_BITS_UNJUDGED, "%s", kernel->trouble);
    else if (now.plan->survey.uses_textures)
        decide(LK_BITS_UNJUDGED, "it uses textures or surfaces, which the recorder cannot read");
    return now.tally.verdict == LK_BITS_UNSEEN;
}

static void end(void)
{
    now.tally.reason = lk_text_string(&now.reason);
    now.plan->is_given_up |= now.tally.verdict == LK_BITS_DIFFER;
    lk_recorder_tally(&now.tally);
}

void lk_parity_missed(const lk_gpu_kernel *kernel, const char *why)
{
    if (begin(kernel))
        decide(LK_BITS_UNJUDGED, "%s", why);
    end();
}

void lk_parity_before(const lk_gpu_launch *launch, CUstream stream)
{
    if (!begin(launch->kernel))
        return;
    const CUresult earlier = lk_settle(stream);
    if (earlier != CUDA_SUCCESS) {
        decide(LK_BITS_UNJUDGED, "earlier work ended with %s", lk_gpu_error_name(earlier));
        return;
    }
    lk_error err;
    now.is_replayed = true;
    if (lk_replay_begin(&now.replay, launch, &err) != LK_OK)
        decide(LK_BITS_UNJUDGED, "%s", err.message);
}

/* Memory that the program has not allocated through CUDA's calls, such as a kernel's own heap, is
 * not known here. So a wild access is a finding only if the GPU faults too. */
static void report_findings(bool gpu_has_faulted)
{
    const lk_ptx_outcome *outcome = &now.replay.outcome;
    for (size_t i = 0; i < outcome->finding_count; i++) {
        const lk_ptx_finding *found = &outcome->findings[i];
        lk_finding_kind kind = LK_FINDING_OUT_OF_BOUNDS;
        (void)lk_finding_kind_parse(found->kind, &kind, NULL);
        if (!gpu_has_faulted &&
            (kind == LK_FINDING_OUT_OF_BOUNDS ? outcome->fault == LK_FAULT_ILLEGAL_ADDRESS
                                              : kind == LK_FINDING_DOUBLE_FREE && !found->region))
            continue;
        lk_text key = {0}, message = {0};
        lk_text_printf(&key, "%p %s", (const void *)now.kernel->title, found->place);
        if (lk_mpi_rank())
            lk_text_printf(&message, "rank %s: ", lk_mpi_rank());
        lk_text_printf(&message, "%s (its launch %" PRIu64 "): %s", now.kernel->title, now.number,
                       found->message);
        const lk_gpu_buffer *buffer = found->region && !(found->region->address >> 56)
                                          ? lk_gpu_buffer_of(found->region)
                                          : NULL;
        const bool harmless =
            lk_kokkos_accepts(kind, lk_text_string(&message), buffer ? buffer->frames : NULL,
                              buffer ? LK_COUNT(buffer->frames) : 0);
        lk_recorder_finding(kind, lk_text_string(&key), lk_text_string(&message), found->count,
                            harmless);
        now.finding = harmless ? now.finding : found->kind;
        lk_text_free(&key);
        lk_text_free(&message);
    }
}

static bool uses_private_variable(void)
{
    const lk_footprint *footprint = &now.replay.outcome.footprint;
    for (size_t i = 0; i < footprint->count; i++) {
        const lk_region *region = footprint->uses[i].region;
        if (!(region->address >> 56) && lk_gpu_buffer_of(region)->is_private && !region->read_only)
            return true;
    }
    return false;
}

/* Why the two may differ although neither is wrong; or NULL. */
static const char *excuse(const lk_elements *found)
{
    const unsigned inexact = now.kernel->properties.inexact;
    if (found->holds_addresses || uses_private_variable())
        return "it deals in addresses of functions or from malloc, which the CPU has its own of";
    if (now.plan->survey.reads_machine)
        return "it reads the clock, or asks where or beside which lanes it runs";
    if (inexact && now.plan->survey.has_half && !now.plan->tolerance.is_given)
        return "no bound is known for its half-precision arithmetic; give --ulp or --rtol";
    if (now.depends_on_schedule)
        return "its results depend on the order of its threads, on the CPU too";
    return NULL;
}

static void condemn(const lk_elements *found, bool has_bound)
{
    const size_t count = found->all.count;
    const unsigned inexact = now.kernel->properties.inexact;
    lk_text_printf(&now.reason, "in launch %" PRIu64 ", ", now.number);
    if (count)
        lk_element_describe(&now.replay, &found->all.items[0], &now.reason);
    else
        lk_text_printf(&now.reason, "the GPU changed %s, which the CPU never touches",
                       found->untouched->region.name);
    if (count)
        lk_text_printf(&now.reason, "; %s%zu %s%s", found->is_cut_short ? "over " : "", count,
                       count == 1 ? "element differs" : "elements differ",
                       !inexact                       ? ""
                       : now.plan->tolerance.is_given ? " by more than the tolerance"
                                                      : " by more than its label permits");
    const char *why = now.finding ? NULL : excuse(found);
    if (now.finding)
        decide(LK_BITS_UNJUDGED, "; its %s finding may be why", now.finding);
    else if (why)
        decide(LK_BITS_UNJUDGED, "; but %s", why);
    else if (!has_bound)
        decide(LK_BITS_UNJUDGED, "; but that bound could not be found; give --ulp or --rtol");
    else
        now.tally.verdict = LK_BITS_DIFFER;
}

static void judge(lk_elements *found)
{
    const bool identical = !found->all.count && !found->is_cut_short && !found->untouched;
    for (size_t i = 0; i < found->all.count; i++) {
        const lk_element *element = &found->all.items[i];
        if (lk_element_has_ulp(element) && lk_element_distance(element) > now.tally.max_ulp)
            now.tally.max_ulp = lk_element_distance(element);
    }
    bool has_bound = true;
    if (now.kernel->properties.inexact && now.plan->tolerance.is_given)
        lk_accept_tolerated(found, now.plan->tolerance);
    else if (now.kernel->properties.inexact)
        has_bound = lk_accept_permitted(&now.replay, found);
    const bool is_unexplained = found->all.count > 0;
    if (is_unexplained && !(now.kernel->properties.inexact & LK_PTX_ORDER_DEPENDENT))
        now.depends_on_schedule = lk_accept_reordered(&now.replay, found, !now.finding);
    now.tally.compared = 1;
    now.tally.identical = identical;
    if (found->all.count || found->untouched)
        condemn(found, has_bound);
    else if (found->is_cut_short)
        decide(LK_BITS_UNJUDGED, "too many elements differ to bound them all; run a smaller case");
    else if (found->shared)
        decide(LK_BITS_UNJUDGED,
               "in launch %" PRIu64 ", %s changed where the CPU stores nothing, perhaps by another "
               "thread or process",
               now.number, found->shared->region.name);
    else if (identical)
        now.tally.verdict = LK_BITS_SAME;
    else if (is_unexplained)
        now.tally.verdict = LK_BITS_REORDERED;
    else
        decide(LK_BITS_ACCEPTED, "%s",
               now.plan->tolerance.is_given ? "the tolerance" : "what its label permits");
}

static void judge_faults(CUresult on_gpu)
{
    const lk_ptx_outcome *outcome = &now.replay.outcome;
    const char *on_cpu = outcome->fault == LK_FAULT_ILLEGAL_ADDRESS && outcome->finding_count
                             ? outcome->findings[outcome->finding_count - 1].message
                             : outcome->fault_message;
    now.plan->is_given_up = outcome->fault == LK_FAULT_BUDGET;
    if (outcome->fault == LK_FAULT_NONE)
        decide(now.finding ? LK_BITS_UNJUDGED : LK_BITS_DIFFER,
               "launch %" PRIu64 " ends with %s on the GPU, and not on the CPU", now.number,
               lk_gpu_error_name(on_gpu));
    else
        decide(LK_BITS_UNJUDGED, "launch %" PRIu64 " fails on the CPU%s: %s%s", now.number,
               on_gpu ? " as on the GPU" : " alone", on_cpu,
               outcome->fault == LK_FAULT_BUDGET ? "; if it does end, raise --budget" : "");
}

/* Returns whether the plain run has been undone. */
static bool compare(CUstream stream)
{
    const CUresult on_gpu = lk_settle(stream);
    report_findings(on_gpu != CUDA_SUCCESS);
    if (on_gpu != CUDA_SUCCESS || now.replay.outcome.fault != LK_FAULT_NONE) {
        judge_faults(on_gpu);
        return false;
    }
    lk_elements found;
    if (lk_elements_find(&now.replay, &now.plan->survey, &found))
        judge(&found);
    else
        decide(LK_BITS_UNJUDGED, "the GPU's memory cannot be read");
    LK_LIST_FREE(found.all);
    return true;
}

void lk_parity_after(CUstream stream, bool submitted)
{
    if (now.is_replayed) {
        const bool has_run = now.tally.verdict == LK_BITS_UNSEEN;
        now.plan->is_given_up = submitted && !has_run;
        if (!(submitted && has_run && compare(stream)))
            lk_replay_undo(&now.replay.outcome.footprint);
        lk_replay_end(&now.replay);
    }
    if (submitted)
        end();
}
