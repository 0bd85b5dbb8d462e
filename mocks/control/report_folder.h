/* A watched process's side of the report folder, for the mock and the recorder alike. Where it
 * cannot write, the process ends with exit 3: carrying on would let the run pass with part of it
 * unreported. */
#pragma once

#include "control/ledger.h"
#include "trace/journal.h"

_Noreturn void lk_give_up(const char *what, const char *why);

/* Claims the next number there, which it returns, and opens that process's files. */
unsigned lk_report_folder_join(const char *folder, lk_journal *entries, lk_journal *trace,
                               lk_counters **counts);

/* Opens a further file of the process. */
void lk_report_folder_open(lk_journal *journal, const char *folder, unsigned process,
                           const char *extension);

void lk_report_folder_append(lk_journal *journal, const char *bytes, size_t count);
