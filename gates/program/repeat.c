#include <internal/repeat.h>

#include <inttypes.h>

static void add_value(lk_text *command, const char *option, const char *value)
{
    lk_text_printf(command, " %s ", option);
    lk_text_shell_word(command, value);
}

void lk_repeat_command(lk_text *command, const lk_mock_program *program,
                       const lk_mock_options *options, double timeout_seconds, uint64_t clean_calls)
{
    lk_text_printf(command, "lockstep mock");
    if (options->fail)
        add_value(command, "--fail", options->fail);
    lk_text_printf(command, "%s%s%s", options->no_exec ? " --no-exec" : "",
                   options->strict ? " --strict" : "", program->preload ? " --preload" : "");
    if (options->schedule)
        lk_text_printf(command, " --schedules 1 --seed %" PRIu64, options->schedule);
    if (options->nan)
        lk_text_printf(command, " --nan");
    for (unsigned kind = 0; kind < LK_FINDING_KINDS; kind++)
        if (options->allow >> kind & 1U)
            add_value(command, "--allow", lk_finding_kind_name((lk_finding_kind)kind));
    if (options->allow_crash)
        add_value(command, "--allow", "crash");
    if (options->suppressions)
        add_value(command, "--suppressions", options->suppressions);
    if (options->instruction_budget)
        lk_text_printf(command, " --budget %" PRIu64, options->instruction_budget);
    if (options->device_memory)
        lk_text_printf(command, " --memory %" PRIu64, options->device_memory >> 20);
    if (options->compute_capability)
        lk_text_printf(command, " --compute-capability %u.%u", options->compute_capability / 10,
                       options->compute_capability % 10);
    if (options->devices)
        lk_text_printf(command, " --devices %u", options->devices);
    if (options->multiprocessors)
        lk_text_printf(command, " --multiprocessors %u", options->multiprocessors);
    if (clean_calls)
        lk_text_printf(command, " --clean-calls %" PRIu64, clean_calls);
    if (timeout_seconds > 0)
        lk_text_printf(command, " --timeout %g", timeout_seconds);
    lk_text_printf(command, " --");
    for (const char *const *word = program->argv; *word; word++) {
        lk_text_append(command, " ", 1);
        lk_text_shell_word(command, *word);
    }
}
