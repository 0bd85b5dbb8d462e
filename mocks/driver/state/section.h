/* The sections of control/sections.h. All of this needs the lock. */
#pragma once

#include "control/sections.h"

lk_status lk_section_open(const lk_mock_options *options, lk_section **out, lk_error *err);
void lk_section_close(lk_section *section);
void lk_section_release(lk_section *section); /* accepts NULL */

lk_status lk_section_inject(lk_section *section, const char *calls, lk_error *err);
lk_mock_record lk_section_view(lk_section *section);
void lk_section_forget_ops(lk_section *section);
size_t lk_section_check_leaks(lk_section *section);

void lk_sections_pause(bool paused);
void lk_sections_close(void);

/* Counts the fallible call at hand, or with a name its launch of that kernel, and says whether a
 * section wants it to fail. */
bool lk_sections_fail(const char *kernel);
