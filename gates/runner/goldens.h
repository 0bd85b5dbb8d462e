/* A suite's stored checksums, FIXTURES/golden/SUITE.json:
 *
 *     {"version": 1, "goldens": {NAME: {"checksum": 16 hex digits, "recorded_on": device}}} */
#pragma once

#include <lockstep/file.h>
#include <lockstep/result.h>

#include <jansson.h>
#include <stdbool.h>

/* `chosen` if it is given, else $LOCKSTEP_FIXTURES, else the shipped folder. */
lk_status lk_fixtures_folder(const char *chosen, lk_path *folder, lk_error *err);

/* Gives a new reference to the "goldens" object, which is empty if there is no file. */
lk_status lk_goldens_read(const char *fixtures, const char *suite, json_t **goldens, lk_error *err);

/* Gathers into `seen`, by suite, the "goldens" that one gate reported. Two gates that give one name
 * different checksums are LK_ERR_CHECK. */
lk_status lk_goldens_gather(json_t *seen, const char *suite, const char *gate, json_t *reported,
                            lk_error *err);

/* Stores what was gathered, keeps all other entries, and prints and exhibits each change. */
lk_status lk_goldens_update(const char *fixtures, json_t *seen, lk_result *result, FILE *stream,
                            lk_error *err);
