/* The one model of a verdict, for every command, and its JSON and JUnit forms.
 *
 * Adding to a result cannot fail on the spot. If memory runs out, the verdict becomes "error". */
#ifndef LOCKSTEP_RESULT_H
#define LOCKSTEP_RESULT_H

#include <lockstep/status.h>
#include <stddef.h>
#include <stdio.h>

LK_BEGIN_API

enum { LK_RESULT_SCHEMA_VERSION = 1 };

typedef enum { LK_PASS, LK_FAIL, LK_SKIP } lk_check_status;

typedef struct lk_result lk_result;
struct json_t;

/* `command` says what gave the verdict, such as "timing check". NULL if memory runs out. */
lk_result *lk_result_create(const char *command);
void lk_result_destroy(lk_result *result);

/* Adds a check; the message of a skip is its reason. Returns the check's JSON object, which the
 * result owns, for further keys: "seconds", and "repeat", the command that runs it again. */
struct json_t *lk_result_check(lk_result *result, const char *name, lk_check_status status,
                               const char *format, ...) LK_PRINTF(4, 5);

/* Adds a finding and returns its JSON object likewise. A finding alone does not fail the result. */
struct json_t *lk_result_finding(lk_result *result, const char *kind, const char *format, ...)
    LK_PRINTF(3, 4);

/* Sets a measured number; one that is not finite is left out. */
void lk_result_metric(lk_result *result, const char *name, double value);

/* Sets a fact about the run: "device", "driver", "commit", "repeat" and so on. */
void lk_result_context(lk_result *result, const char *name, const char *format, ...)
    LK_PRINTF(3, 4);

/* Adds something for a report to show, and takes over `data`, a JSON object:
 *   "table"     {"columns": [name, ...], "rows": [[string or number, ...], ...]}
 *   "picture"   {"png": base64 text}
 *   "series"    {"x_label": text, "x": [number, ...], "lines": {name: [number, ...], ...}}
 *   "timeline"  as lk_trace_timeline makes it
 * Each may have a "caption". */
void lk_result_exhibit(lk_result *result, const char *kind, const char *title, struct json_t *data);

/* Adds a "picture" exhibit from PNG data, or from a PNG file of at most 8 MiB. */
void lk_result_png(lk_result *result, const char *title, const void *png, size_t size,
                   const char *caption);
lk_status lk_result_picture(lk_result *result, const char *title, const char *png_path,
                            const char *caption, lk_error *err);

/* Records why the command could not finish. LK_ERR_CHECK counts as a failed check. */
void lk_result_error(lk_result *result, const lk_error *cause);

size_t lk_result_count(const lk_result *result, lk_check_status status);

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
