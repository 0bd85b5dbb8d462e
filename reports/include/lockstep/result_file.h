/* Reads stored results back, and joins them. */
#ifndef LOCKSTEP_RESULT_FILE_H
#define LOCKSTEP_RESULT_FILE_H

#include <lockstep/result.h>

LK_BEGIN_API

/* Reads a JSON file of at most 1 GiB, plain or gzipped. The caller releases `*root`. */
lk_status lk_json_file_read(const char *path, struct json_t **root, lk_error *err);

/* Writes indented JSON; `flags` are further flags of json_dumpf. */
lk_status lk_json_file_write(const struct json_t *root, size_t flags, const char *path,
                             lk_error *err);

/* The string under `key`; "" if there is none, or no object. */
const char *lk_json_text(const struct json_t *object, const char *key);

/* Reads a result.json, and refuses an unknown version, a malformed check and a verdict that its
 * checks contradict. The caller releases `*root`. */
lk_status lk_result_file_read(const char *path, struct json_t **root, lk_error *err);

/* The same, as a result; release it with lk_result_destroy. On failure *out is NULL. */
lk_status lk_result_read(const char *path, lk_result **out, lk_error *err);

/* The status of one of the "checks" of a result. */
lk_check_status lk_check_status_of(const struct json_t *check);

/* Adds the metrics, findings and exhibits of `other`, a result as JSON, to `result`. Metrics are
 * renamed "SOURCE/NAME". The others get SOURCE as their "source", unless they have one. */
void lk_result_adopt(lk_result *result, struct json_t *other, const char *source);

LK_END_API
#endif
