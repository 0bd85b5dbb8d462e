#include "accepted.h"

#include <internal/convert.h>
#include <internal/warning.h>
#include <lockstep/json_input.h>

#include <fnmatch.h>
#include <math.h>

enum { ACCEPTED_VERSION = 1, LEAST_COMMIT = 4 };

static bool matches(const char *pattern, const char *name)
{
    return strcmp(pattern, name) == 0 || (strpbrk(pattern, "*?") && fnmatch(pattern, name, 0) == 0);
}

/* Either may be abbreviated. */
static bool same_commit(const char *a, const char *b)
{
    return strcmp(a, b) == 0 || (strlen(a) >= LEAST_COMMIT && strlen(b) >= LEAST_COMMIT &&
                                 (lk_starts_with(a, b) || lk_starts_with(b, a)));
}

/* The first night of the new level, or the number of nights if there is none. */
static size_t night_of(lk_json entry, const lk_nights *h)
{
    const char *commit = lk_json_string(lk_json_get(entry, "commit"), "");
    const char *date = lk_json_string(lk_json_get(entry, "date"), "");
    const char *file = lk_json_string(lk_json_get(entry, "file"), "");
    char day[11] = "";
    if (!!*commit + !!*date + !!*file != 1)
        lk_json_refuse(entry, "expected one of commit, date and file");
    if (*date && isnan(lk_date_in(date, day)))
        lk_json_refuse(lk_json_get(entry, "date"), "expected a date such as 2027-01-31");
    size_t found = 0;
    for (; found < h->night_count; found++) {
        const lk_night *night = &h->nights[found];
        const size_t length = strlen(night->path);
        const char *end = night->path + (length > strlen(file) ? length - strlen(file) : 0);
        if (*commit ? same_commit(commit, night->commit)
            : *date ? !isnan(night->time) && strcmp(night->label, day) >= 0
                    : strcmp(end, file) == 0 && (end == night->path || end[-1] == '/'))
            break;
    }
    return found;
}

lk_status lk_accepted_read(const char *path, const lk_nights *h, size_t *starts, lk_result *result,
                           lk_error *err)
{
    lk_json_file file;
    const lk_json root = lk_json_open(&file, path);
    lk_json_keys(root, "schema_version, accepted");
    lk_json_version(lk_json_get(root, "schema_version"), ACCEPTED_VERSION);
    const lk_json entries = lk_json_need(root, "accepted");
    for (size_t i = 0, count = lk_json_length(entries, 0, 100000); i < count; i++) {
        const lk_json entry = lk_json_item(entries, i);
        lk_json_keys(entry, "benchmark, hardware, commit, date, file, reason");
        const char *benchmark = lk_json_string(lk_json_need(entry, "benchmark"), "");
        const char *hardware = lk_json_string(lk_json_get(entry, "hardware"), "");
        const size_t night = night_of(entry, h);
        bool used = false;
        for (size_t k = 0; k < h->series_count && night < h->night_count; k++)
            if (matches(benchmark, h->series[k].benchmark) &&
                strcasestr(h->series[k].machine, hardware)) {
                starts[k] = night > starts[k] ? night : starts[k];
                used = true;
            }
        if (!used && file.error.status == LK_OK)
            lk_result_finding(result, LK_WARNING, "%s: %s (%s) fits no %s of this history", path,
                              entry.place, benchmark,
                              night < h->night_count ? "benchmark" : "night");
    }
    return lk_json_close(&file, err);
}
