/* When two lines of traces say the same. They are `mixed` if one is the mock's and one a GPU's. */
#pragma once

#include "trace/lines.h"

typedef enum { LK_LINES_AGREE, LK_LINES_DIFFER, LK_LINES_DIFFER_IN_VALUES } lk_line_match;

/* A NULL line is the end of its trace. */
lk_line_match lk_lines_match(const char *one, const char *other, bool mixed);

/* Whether the other trace may lack the line. Accepts NULL. */
bool lk_line_is_optional(const char *line, bool mixed);

bool lk_line_is_launch(const char *line);
bool lk_line_has_values(const char *line);
