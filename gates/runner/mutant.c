/* A negative control that alters a real kernel, and goes through the real gate. */
#include <internal/effects.h>
#include <lockstep/gate.h>
#include <lockstep/process.h>
#include <lockstep/scratch.h>

void lk_gate_rejects_mutant(const lk_gate_mutant *mutant)
{
    static lk_process_outcome ended; /* a failure jumps out */
    static lk_effects effects;
    lk_path self, folder, folder_setting, order;
    lk_error err = {LK_ERR_IO, "cannot find the suite's own program"};
    const char *argv[] = {self.text, mutant->gate, "mock", NULL};
    const char *environment[] = {folder_setting.text, order.text, NULL};
    const lk_process child = {argv, environment, .output = LK_OUTPUT_MERGE};
    if (!realpath("/proc/self/exe", self.text) ||
        lk_path_format(&folder, &err, "%s", lk_gate_scratch("mutant")) != LK_OK ||
        lk_folder_create(folder.text, &err) != LK_OK ||
        lk_path_format(&folder_setting, &err, LK_MOCK_ENV_EFFECTS "=%s", folder.text) != LK_OK ||
        lk_path_format(&order, &err, LK_MOCK_ENV_MUTANT "=0\t0\ttext\t%s\t%s\t%s", mutant->function,
                       mutant->from, mutant->to) != LK_OK ||
        lk_process_run(&child, &ended, &err) != LK_OK ||
        lk_effects_read(folder.text, &effects, &err) != LK_OK)
        lk_gate_fail("%s", err.message);
    lk_scratch_remove(&folder);

    if (effects.invalid)
        lk_gate_fail("%s cannot have '%s' in place of '%s': %s", mutant->function, mutant->to,
                     mutant->from, effects.invalid);
    if (!effects.altered)
        lk_gate_fail("%s loaded no function %s with '%s' in it, and %s:\n%s", mutant->gate,
                     mutant->function, mutant->from, ended.ending, ended.out);
    if (ended.exit_code != 1 || !strstr(ended.out, mutant->words))
        lk_gate_fail(
            "with '%s' in place of '%s' in %s, expected %s to fail with '%s', but it %s:\n%s",
            mutant->to, mutant->from, mutant->function, mutant->gate, mutant->words, ended.ending,
            ended.out);
    lk_effects_free(&effects);
    lk_process_outcome_free(&ended);
}
