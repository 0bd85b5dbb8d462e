/* The one model of a verdict, for every command, and its JSON and JUnit forms.
 *
 * Adding to a result cannot fail on the spot. If memory runs out, the verdict becomes "error". */
#ifndef LOCKSTEP_RESULT_H
#define LOCKSTEP_RESULT_H

#include <lockstep/status.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

LK_BEGIN_API

enum { LK_RESULT_SCHEMA_VERSION = 1 };

typedef enum { LK_PASS, LK_FAIL, LK_SKIP } lk_check_status;

typedef struct lk_result lk_result;
typedef struct lk_exhibit lk_exhibit;
typedef struct lk_details lk_details;
struct json_t;

/* When one of these is added, a NULL text and a zero number are left out. When it is read back,
 * such a text is "", and the texts last as long as the result. */
typedef struct {
    const char *name, *message;
    lk_check_status status;
    const char *repeat;               /* the command that runs it again */
    const char *outcome;              /* of a point of a failure sweep */
    const char *suite, *ran_on, *job; /* of a gate, and in a report */
    double seconds;
    size_t index; /* when read */
} lk_check;

typedef struct {
    const char *kind, *message;
    const char *source;         /* the gate or job that it came from */
    const char *point, *repeat; /* in a failure sweep */
    const char *host_code;
    uint64_t count;
    size_t index; /* when read */
} lk_finding_entry;

/* `command` says what gave the verdict, such as "timing check". NULL if memory runs out. */
lk_result *lk_result_create(const char *command);
void lk_result_destroy(lk_result *result);

/* Adds a check; the message of a skip is its reason. Returns the check's JSON object, which the
 * result owns, for data that only one gate has. */
struct json_t *lk_result_check(lk_result *result, const char *name, lk_check_status status,
                               const char *format, ...) LK_PRINTF(4, 5);

/* Adds a finding and returns its JSON object likewise. A finding alone does not fail the result. */
struct json_t *lk_result_finding(lk_result *result, const char *kind, const char *format, ...)
    LK_PRINTF(3, 4);

void lk_result_add_check(lk_result *result, lk_check check);
void lk_result_add_finding(lk_result *result, lk_finding_entry finding);

/* For the data that only one gate has: the check that was added last, a group under a key, and a
 * new group at the end of a list under a key. The result owns them. */
lk_details *lk_result_details(lk_result *result);
lk_details *lk_details_group(lk_details *details, const char *key);
lk_details *lk_details_append(lk_details *details, const char *key);

/* An empty text, and a number that is not finite, are left out. */
void lk_details_text(lk_details *details, const char *key, const char *text);
void lk_details_number(lk_details *details, const char *key, double value);
void lk_details_integers(lk_details *details, const char *key, const uint64_t *values,
                         size_t count);

/* Gives the result a list of findings, so that it has one even if it stays empty. */
void lk_result_expect_findings(lk_result *result);

/* Lets the other jobs of a report decide if this one only skipped. */
void lk_result_allow_skip(lk_result *result);

/* Sets a measured number; one that is not finite is left out. */
void lk_result_metric(lk_result *result, const char *name, double value);

/* Sets a fact about the run: "device", "driver", "commit", "repeat" and so on. */
void lk_result_context(lk_result *result, const char *name, const char *format, ...)
    LK_PRINTF(3, 4);

/* Adds something for a report to show, and takes over `data`, a JSON object:
 *   "table"     {"columns": [name, ...], "rows": [[string or number, ...], ...]}
 *   "picture"   {"png": base64 text}
 *   "series"    {"x_label": text, "x": [number, ...], "lines": {name: [number, ...], ...}},
 *               and perhaps "fit": [number, ...] and "marks": [{"x": number, "label": text}, ...]
 *   "timeline"  as lk_trace_timeline makes it
 *   "source"    {"lines": [[line, text, and perhaps runs, branches, taken], ...]}, by
 * lk_result_source Each may have a "caption". */
void lk_result_exhibit(lk_result *result, const char *kind, const char *title, struct json_t *data);

/* Adds an empty "table". `columns` has their names between bars, as in "Kernel|Time (ms)". */
lk_exhibit *lk_result_table(lk_result *result, const char *title, const char *columns);

/* Starts a row, or adds to the last. A letter of `types` stands for each cell: s for a string, f
 * for a double and u for a uint64_t. */
void lk_exhibit_row(lk_exhibit *table, const char *types, ...);
void lk_exhibit_cells(lk_exhibit *table, const char *types, ...);

/* Adds a "series", and a line to it. Each takes `count` values, `stride` apart. */
lk_exhibit *lk_result_series(lk_result *result, const char *title, const char *x_label,
                             const double *x, size_t count, size_t stride);
void lk_exhibit_line(lk_exhibit *series, const char *name, const double *y, size_t count,
                     size_t stride);
/* Has the series' values drawn as points about these, and marks a place on its x axis. */
void lk_exhibit_fit(lk_exhibit *series, const double *y, size_t count);
void lk_exhibit_mark(lk_exhibit *series, double x, const char *label);

void lk_exhibit_caption(lk_exhibit *exhibit, const char *caption);

/* Has a report show the exhibit with the check of this name, if that fails. */
void lk_exhibit_source(lk_exhibit *exhibit, const char *check);

/* A cell's text in the first table with this title; "" for a number, and NULL past the last row. */
const char *lk_result_get_cell(const lk_result *result, const char *title, size_t row,
                               size_t column);
void lk_result_set_cell(lk_result *result, const char *title, size_t row, size_t column,
                        const char *text);

/* Adds a "picture" exhibit from PNG data, or from a PNG file of at most 8 MiB. */
void lk_result_png(lk_result *result, const char *title, const void *png, size_t size,
                   const char *caption);
lk_status lk_result_picture(lk_result *result, const char *title, const char *png_path,
                            const char *caption, lk_error *err);

/* Records why the command could not finish. LK_ERR_CHECK counts as a failed check. */
void lk_result_error(lk_result *result, const lk_error *cause);

size_t lk_result_count(const lk_result *result, lk_check_status status);

/* Past the last, the name or the kind is NULL. */
lk_check lk_result_get_check(const lk_result *result, size_t index);
lk_finding_entry lk_result_get_finding(const lk_result *result, size_t index);

#define LK_EACH_CHECK(check, result)                                                               \
    for (lk_check check = lk_result_get_check(result, 0); (check).name;                            \
         (check) = lk_result_get_check(result, (check).index + 1))
#define LK_EACH_FINDING(finding, result)                                                           \
    for (lk_finding_entry finding = lk_result_get_finding(result, 0); (finding).kind;              \
         (finding) = lk_result_get_finding(result, (finding).index + 1))

/* NaN or "" for what it does not have. */
double lk_result_get_metric(const lk_result *result, const char *name);
const char *lk_result_get_context(const lk_result *result, const char *name);
const char *lk_result_get_command(const lk_result *result);
const char *lk_result_get_error(const lk_result *result);

/* The metric after the one called `name`, or with NULL the first; NULL after the last. */
const char *lk_result_next_metric(const lk_result *result, const char *name);

/* "pass", "fail" or "skip". */
const char *lk_check_status_name(lk_check_status status);

/* 1 if a check failed; else that of a recorded error; else 0 if a check passed; else 3, because
 * nothing was checked. The verdict is "pass" for 0, "fail" for 1 and "error" for the rest. */
int lk_result_exit_code(const lk_result *result);

/* The whole result as JSON, with its verdict up to date. The result owns it. */
struct json_t *lk_result_json(lk_result *result);

/* A JSON string of `text`, with invalid UTF-8 replaced. */
struct json_t *lk_result_string(const char *text);

lk_status lk_result_write_json(lk_result *result, const char *path, lk_error *err);
lk_status lk_result_write_junit(lk_result *result, const char *path, lk_error *err);

/* Writes both, as result.json and junit.xml, in a folder that is created if it is missing. */
lk_status lk_result_write_folder(lk_result *result, const char *folder, lk_error *err);

/* Prints one line for each check, for a person. */
void lk_result_print(lk_result *result, FILE *stream);

LK_END_API
#endif
