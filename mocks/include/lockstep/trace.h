/* Traces: what a program asked of the driver, as stable text with one operation a line.
 * The first line is "lockstep-trace 1". A path that ends in ".gz" is written gzipped, and either
 * form is read. Files are streamed, so their length does not matter. */
#ifndef LOCKSTEP_TRACE_H
#define LOCKSTEP_TRACE_H

#include <lockstep/mock.h>

LK_BEGIN_API

enum { LK_TRACE_VERSION = 1 };

/* Stores the trace of a program that ran with `record` set (see lockstep/mock_child.h). */
lk_status lk_trace_collect(const char *report_folder, const char *path, lk_error *err);

/* The same, for a file that is only to be compared with a stored trace. Its launches also have
 * their arguments as release 0.1 gave them, which may change from run to run. */
lk_status lk_trace_collect_to_compare(const char *report_folder, const char *path, lk_error *err);

/* Stores the operations of a record made in this process. */
lk_status lk_trace_write(const lk_mock_record *record, const char *path, lk_error *err);

typedef struct {
    bool differs;
    uint64_t operations; /* that agreed */
    uint64_t line;       /* of the first difference, in the expected file */
    char summary[1024];  /* one line: the place, what was expected and what was found */
    char context[4096];  /* the lines around it, marked ' ', '-' (expected) and '+' (found) */
} lk_trace_difference;

/* Compare with a stored trace, in which blank lines, "#" comments, trailing blanks, a byte-order
 * mark and CRLF do not count. A difference is not an error: that is a file that cannot be read, is
 * not a trace or has an unknown version. */
lk_status lk_trace_compare(const char *expected_path, const char *found_path,
                           lk_trace_difference *out, lk_error *err);
lk_status lk_trace_compare_record(const char *expected_path, const lk_mock_record *record,
                                  lk_trace_difference *out, lk_error *err);

/* Whether its launches have checksums of what they wrote. Those count where both traces have them.
 */
lk_status lk_trace_has_values(const char *path, bool *has_values, lk_error *err);

LK_END_API

#endif
