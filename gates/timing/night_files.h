/* The files of a history, and the dates in their names and contents. */
#pragma once

#include <lockstep/status.h>

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char **paths;
    size_t count;
    bool by_name; /* their names put them in order, and not the caller */
} lk_night_files;

/* Takes each file, and the timing files under each folder except `other`, which may be NULL. Their
 * order is the one to use if they have no dates. Release after a failure too. */
lk_status lk_night_files_find(const char *const *paths, size_t count, const char *other,
                              lk_night_files *files, lk_error *err);
/* An error if names decided the order that say nothing of it, as commits do. */
lk_status lk_night_files_check_order(const lk_night_files *files, lk_error *err);

void lk_night_files_free(lk_night_files *files);

/* The seconds since 1970 of the last date in `text`, or NaN. The year comes first, as in
 * 2027-01-31, 20270131-235959 and 2027-01-31T23:59:59+01:00. `day` gets it as it is written. */
double lk_date_in(const char *text, char day[11]);
