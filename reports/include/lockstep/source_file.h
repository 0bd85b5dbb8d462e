/* The lines of a user's source file, and their listing in a report. */
#ifndef LOCKSTEP_SOURCE_FILE_H
#define LOCKSTEP_SOURCE_FILE_H

#include <lockstep/result.h>
#include <lockstep/text.h>

LK_BEGIN_API

typedef struct {
    lk_text text; /* each line ends in a NUL */
    size_t *starts, count;
} lk_source_text;

/* It has no lines unless `path` is a regular text file of at most 16 MiB. */
lk_source_text lk_source_text_read(const char *path);
void lk_source_text_free(lk_source_text *source);

/* Counted from 1; "" if there is no such line. */
const char *lk_source_text_line(const lk_source_text *source, size_t line);

typedef struct {
    uint32_t line;
    bool counted; /* the next three say what its coverage is */
    uint64_t runs;
    uint32_t branches, taken;
} lk_listed_line;

/* Adds a "source" exhibit with these lines of the file, in rising order, and those near them. A
 * report joins all listings of one file, and puts beside them the survivors of `lockstep mutate`.
 */
void lk_result_source(lk_result *result, const char *path, const lk_listed_line *lines,
                      size_t count);

LK_END_API
#endif
