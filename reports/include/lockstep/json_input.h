/* Strict reading of JSON that a person wrote, such as a case file.
 *
 * The first fault is kept, with its place, and later reads return their fallback, so a reader is a
 * plain list of reads with one test at the end:
 *
 *     lk_json_file file;
 *     const lk_json root = lk_json_open(&file, path);
 *     lk_json_keys(root, "tau, cells");
 *     tau = lk_json_number(lk_json_need(root, "tau"), 0.5, 2.0, 0.0);
 *     cells = lk_json_integer(lk_json_get(root, "cells"), 1, 4096, 64);
 *     return lk_json_close(&file, err);
 *
 * Keys and choices match in any letter case. A file may have up to 16 MiB and 2048 levels. */
#ifndef LOCKSTEP_JSON_INPUT_H
#define LOCKSTEP_JSON_INPUT_H

#include <lockstep/status.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

LK_BEGIN_API

struct json_t;

typedef struct {
    const char *name;
    struct json_t *root;
    lk_error error;
} lk_json_file;

/* A value, or the absence of one, and where it is. Valid until its file is closed. */
typedef struct {
    lk_json_file *file;
    struct json_t *value; /* NULL if absent */
    char place[96];       /* such as "bodies[1].radius" */
} lk_json;

lk_json lk_json_open(lk_json_file *file, const char *path);

/* The same from memory; messages give `name` as the file. */
lk_json lk_json_parse(lk_json_file *file, const char *name, const char *text);

/* Releases the file and returns its first fault. */
lk_status lk_json_close(lk_json_file *file, lk_error *err);

/* Records a fault at `at`, unless there is one already. */
void lk_json_refuse(lk_json at, const char *format, ...) LK_PRINTF(2, 3);

/* Refuses an `object` that is none, or has a key that is not in `known`, a list like "a, b, c". */
void lk_json_keys(lk_json object, const char *known);

/* A member that may be absent, and one that must be there if `object` is. */
lk_json lk_json_get(lk_json object, const char *key);
lk_json lk_json_need(lk_json object, const char *key);

/* The length of an array of `least` to `most` items; 0 if it is absent or refused. */
size_t lk_json_length(lk_json array, size_t least, size_t most);
lk_json lk_json_item(lk_json array, size_t index);

/* Each gives `fallback` for an absent value, and refuses one of another type or out of range. */
double lk_json_number(lk_json at, double least, double most, double fallback);
int64_t lk_json_integer(lk_json at, int64_t least, int64_t most, int64_t fallback);
bool lk_json_boolean(lk_json at, bool fallback);
const char *lk_json_string(lk_json at, const char *fallback);

/* Refuses a version of the file's format that is there and is not `known`. */
void lk_json_version(lk_json at, int known);

/* The position of a string in `choices`, a list like "mrt, bgk". */
int lk_json_choice(lk_json at, const char *choices, int fallback);

/* Reads an array of exactly `count` numbers; leaves `values` as they are if it is absent. */
void lk_json_numbers(lk_json at, size_t count, double least, double most, double *values);

LK_END_API
#endif
