/* Findings, faults and the other reasons for a host thread to stop. */
#include "ptx/execute/report.h"

#include <internal/list.h>
#include <stdio.h>

/* Past this many, a finding is folded into the first of its kind. */
enum { MAX_DISTINCT_FINDINGS = 64 };

void lk_stop_worker(lk_worker *worker, lk_stop reason)
{
    if (worker->stop == STOP_NONE)
        worker->stop = reason;
    atomic_store_explicit(&worker->attempt->abandoned, true, memory_order_relaxed);
}

void lk_stop_to_watch(lk_worker *worker, const lk_region *region, lk_watch needed)
{
    worker->region_to_watch = region ? region->address : 0;
    worker->watch_needed = needed;
    lk_stop_worker(worker, STOP_TO_WATCH);
}

void lk_out_of_memory(lk_worker *worker)
{
    if (worker->stop == STOP_NONE)
        lk_error_set(&worker->error, LK_ERR_MEMORY, "no host memory to run kernel %s",
                     worker->attempt->kernel->signature.name);
    lk_stop_worker(worker, STOP_ERROR);
}

void lk_unsupported(const lk_step *step, const char *what, const char *name, size_t length)
{
    if (!lk_require_one_thread(step->worker))
        return;
    const lk_ptx_kernel *kernel = step->worker->attempt->kernel;
    char place[256], shown[128];
    lk_module_place(kernel->module, step->op->site, place, sizeof place);
    size_t used = 0;
    for (size_t i = 0; i < length && used + 1 < sizeof shown; i++) {
        if (name[i] > ' ' && name[i] <= '~')
            shown[used++] = name[i];
        else if (used > 0 && shown[used - 1] != ' ')
            shown[used++] = ' ';
    }
    shown[used] = '\0';
    lk_error_set(&step->worker->error, LK_ERR_UNAVAILABLE,
                 "the mock does not support the %s '%s' at %s; run this kernel on a "
                 "GPU, or use --no-exec to check the calls alone",
                 what, shown, place);
    lk_stop_worker(step->worker, STOP_ERROR);
}

lk_thread_name lk_describe_thread(const lk_attempt *attempt, uint64_t block, unsigned thread,
                                  uint32_t site)
{
    uint32_t t[3], b[3];
    char place[200];
    unravel(thread, attempt->launch->block, t);
    unravel(block, attempt->launch->grid, b);
    lk_module_place(attempt->kernel->module, site, place, sizeof place);
    lk_thread_name actor;
    (void)snprintf(actor.text, sizeof actor.text, "thread (%u,%u,%u) of block (%u,%u,%u) at %s",
                   t[0], t[1], t[2], b[0], b[1], b[2], place);
    return actor;
}

lk_thread_name lk_describe_lane(const lk_step *step, unsigned lane)
{
    return lk_describe_thread(step->worker->attempt, step->warp->block->index,
                              step->warp->index * WARP_SIZE + lane, step->op->site);
}

void lk_fault(const lk_step *step, unsigned lane, lk_ptx_fault fault, const char *format, ...)
{
    if (!lk_require_one_thread(step->worker))
        return;
    char what[400];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    lk_ptx_outcome *outcome = &step->worker->outcome;
    outcome->fault = fault;
    (void)snprintf(outcome->fault_message, sizeof outcome->fault_message, "%s %s",
                   lk_describe_lane(step, lane).text, what);
    lk_stop_worker(step->worker, STOP_FAULT);
}

bool lk_needs_reports(const lk_step *step, const char *kind, uint64_t buffer, unsigned times)
{
    lk_worker *worker = step->worker;
    if (!lk_require_one_thread(worker))
        return false;
    const lk_site *site = lk_module_site(worker->attempt->kernel->module, step->op->site);
    lk_ptx_outcome *outcome = &worker->outcome;
    const size_t count = outcome->finding_count;
    for (size_t i = 0; i < count; i++) {
        const lk_finding_key *key = &worker->finding_keys[i];
        const bool repeats =
            key->buffer == buffer && key->file == site->file && key->line == site->line;
        if ((repeats || count >= MAX_DISTINCT_FINDINGS) &&
            (key->kind == kind || strcmp(key->kind, kind) == 0)) {
            outcome->findings[i].count += times;
            return false;
        }
    }
    return true;
}

static lk_ptx_finding *new_finding(const lk_step *step, const char *kind, uint64_t buffer)
{
    if (!lk_needs_report(step, kind, buffer))
        return NULL;
    lk_worker *worker = step->worker;
    const lk_ptx_module *module = worker->attempt->kernel->module;
    const lk_site *site = lk_module_site(module, step->op->site);
    lk_ptx_outcome *outcome = &worker->outcome;
    size_t count = outcome->finding_count;
    lk_finding_key *key = LK_APPEND(worker->finding_keys, count);
    lk_ptx_finding *finding = key ? LK_APPEND(outcome->findings, outcome->finding_count) : NULL;
    if (!finding) {
        lk_out_of_memory(worker);
        return NULL;
    }
    *key = (lk_finding_key){kind, buffer, site->file, site->line};
    finding->kind = kind;
    finding->count = 1;
    lk_module_place(module, step->op->site, finding->place, sizeof finding->place);
    return finding;
}

lk_ptx_finding *lk_report(const lk_step *step, unsigned lane, const char *kind, uint64_t buffer,
                          const char *format, ...)
{
    lk_ptx_finding *finding = new_finding(step, kind, buffer);
    if (!finding)
        return NULL;
    const size_t used = (size_t)snprintf(finding->message, sizeof finding->message, "%s ",
                                         lk_describe_lane(step, lane).text);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(finding->message + used, sizeof finding->message - used, format, arguments);
    va_end(arguments);
    return finding;
}
