/* A program's output as lines that can be matched although their numbers or their order change. */
#pragma once

#include <lockstep/text.h>

typedef struct {
    const char *missing; /* a line that both clean runs have and this one lacks, or NULL */
    const char *news;    /* the first line that is unlike any of theirs, or NULL */
    bool news_came_last; /* none of their lines follows that */
    bool has_numbers;    /* some number was held to theirs */
    bool failed;         /* for lack of memory */
} lk_transcript_match;

/* Numbers that differ between the clean runs, and those that measure time, may be anything. The
 * lines point into the texts, and end with a newline or with them. */
lk_transcript_match lk_transcript_compare(const char *clean, const char *again, const char *found);
