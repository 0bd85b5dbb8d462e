#include "plan.h"

#include "protocol.h"

#include <internal/list.h>
#include <lockstep/file.h>
#include <lockstep/input.h>
#include <lockstep/process.h>
#include <lockstep/report.h>

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { LIST_SECONDS = 60, SUITE_LIST_LIMIT = 1 << 16 };

static void free_gate(lk_planned_gate *gate)
{
    free(gate->program);
    free(gate->suite);
    free(gate->name);
}

void lk_plan_free(lk_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++)
        free_gate(&plan->gates[i]);
    free(plan->gates);
    *plan = (lk_plan){0};
}

static lk_status add_gate(lk_plan *plan, const char *program, const char *line, lk_error *err)
{
    const size_t slash = strspn(line, LK_GATE_NAME_CHARACTERS), space = strcspn(line, " ");
    unsigned runs_on = 0;
    while (line[space] && runs_on <= LK_ON_GPU &&
           strcmp(line + space + 1, lk_gate_device_names[runs_on]) != 0)
        runs_on++;
    if (line[slash] != '/' || !line[space] || runs_on > LK_ON_GPU)
        return lk_fail(err, LK_ERR_INPUT, "%s is not a suite: for --list it printed '%.80s'",
                       program, line);

    lk_planned_gate *gate = LK_APPEND(plan->gates, plan->count);
    if (!gate)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for the list of gates");
    *gate = (lk_planned_gate){strdup(program), strndup(line, slash), strndup(line, space),
                              .runs_on = (lk_gate_device)runs_on};
    if (!gate->program || !gate->suite || !gate->name)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for the list of gates");
    gate->gate = gate->name + slash + 1;
    return LK_OK;
}

static lk_status add_program(lk_plan *plan, const char *program, lk_error *err)
{
    const char *argv[] = {program, "--list", NULL};
    lk_process_outcome listing;
    lk_status status =
        lk_process_run(&(lk_process){.argv = argv, .timeout_seconds = LIST_SECONDS}, &listing, err);
    if (status == LK_OK && (listing.exit_code != 0 || !*listing.out))
        status = lk_fail(err, LK_ERR_INPUT, "%s --list named no gates and %s: %.500s", program,
                         listing.ending, listing.err);
    char *rest = listing.out;
    while (status == LK_OK && *rest) {
        const char *line = rest;
        rest += strcspn(rest, "\n");
        if (*rest)
            *rest++ = '\0';
        status = add_gate(plan, program, line, err);
    }
    lk_process_outcome_free(&listing);
    return status;
}

static bool is_among(const char *name, lk_names names)
{
    for (size_t i = 0; i < names.count; i++)
        if (strcmp(names.items[i], name) == 0)
            return true;
    return false;
}

/* The suites come from a list, not from what is in their folder, so a lost one is an error. */
static lk_status add_shipped(lk_plan *plan, lk_names wanted, lk_error *err)
{
    lk_path path;
    lk_text list = {0};
    LK_TRY(lk_path_installed(&path, "share/lockstep/suites.txt", err));
    LK_TRY(lk_input_read(path.text, SUITE_LIST_LIMIT, &list, err));
    lk_status status = lk_path_installed(&path, "libexec/lockstep/suites", err);
    char *rest = list.data;
    for (const char *suite; status == LK_OK && (suite = strsep(&rest, "\n")) != NULL;) {
        if (!*suite || (wanted.count && !is_among(suite, wanted)))
            continue;
        lk_path program;
        status = lk_path_format(&program, err, "%s/%s", path.text, suite);
        if (status == LK_OK)
            status = add_program(plan, program.text, err);
    }
    lk_text_free(&list);
    return status;
}

static bool in_suite(const lk_planned_gate *gate, const char *suite)
{
    return strcmp(gate->suite, suite) == 0;
}

static bool matches(const lk_planned_gate *gate, const char *pattern)
{
    return fnmatch(pattern, gate->name, 0) == 0 || fnmatch(pattern, gate->gate, 0) == 0;
}

/* Keeps the gates that one of `names` selects; each name must select one. */
static lk_status narrow(lk_plan *plan, const char *option, lk_names names,
                        bool (*selects)(const lk_planned_gate *, const char *), lk_error *err)
{
    for (size_t n = 0; n < names.count; n++) {
        bool found = false;
        for (size_t i = 0; i < plan->count && !found; i++)
            found = selects(&plan->gates[i], names.items[n]);
        if (!found)
            return lk_fail(err, LK_ERR_ARGUMENT, "%s '%s' selects no gate; --list names them all",
                           option, names.items[n]);
    }
    size_t kept = 0;
    for (size_t i = 0; i < plan->count; i++) {
        bool wanted = names.count == 0;
        for (size_t n = 0; n < names.count && !wanted; n++)
            wanted = selects(&plan->gates[i], names.items[n]);
        if (wanted)
            plan->gates[kept++] = plan->gates[i];
        else
            free_gate(&plan->gates[i]);
    }
    plan->count = kept;
    return LK_OK;
}

/* Neighbours tend to cost the same, so dealing gates out in turn balances the shards. */
static lk_status take_shard(lk_plan *plan, lk_error *err)
{
    if (plan->shards > plan->count)
        return lk_fail(err, LK_ERR_ARGUMENT, "--shard: %zu gates cannot fill %zu shards",
                       plan->count, plan->shards);
    size_t kept = 0;
    for (size_t i = 0; i < plan->count; i++) {
        const char *name = plan->gates[i].name;
        plan->fingerprint =
            (uint32_t)crc32_z(plan->fingerprint, (const Bytef *)name, strlen(name) + 1);
        if (i % plan->shards + 1 == plan->shard)
            plan->gates[kept++] = plan->gates[i];
        else
            free_gate(&plan->gates[i]);
    }
    plan->count = kept;
    return LK_OK;
}

lk_status lk_plan_make(const lk_gate_options *options, lk_plan *plan, lk_error *err)
{
    *plan = (lk_plan){0};
    if (options->shard && !lk_shard_parse(options->shard, &plan->shard, &plan->shards))
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "--shard: expected I/N with 1 <= I <= N <= %d, found '%s'", LK_MOST_SHARDS,
                       options->shard);
    if (options->programs.count == 0)
        LK_TRY(add_shipped(plan, options->suites, err));
    for (size_t i = 0; i < options->programs.count; i++)
        LK_TRY(add_program(plan, options->programs.items[i], err));
    LK_TRY(narrow(plan, "--suite", options->suites, in_suite, err));
    LK_TRY(narrow(plan, "--gate", options->gates, matches, err));
    return plan->shards ? take_shard(plan, err) : LK_OK;
}

lk_status lk_gates_list(const lk_gate_options *options, FILE *stream, lk_error *err)
{
    lk_plan plan;
    const lk_status status = lk_plan_make(options, &plan, err);
    for (size_t i = 0; status == LK_OK && i < plan.count; i++)
        fprintf(stream, "%-72s %s\n", plan.gates[i].name,
                lk_gate_device_names[plan.gates[i].runs_on]);
    lk_plan_free(&plan);
    return status;
}
