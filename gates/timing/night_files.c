#include "night_files.h"

#include <internal/list.h>
#include <lockstep/file.h>
#include <lockstep/result_file.h>

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <math.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static bool matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* A job's folder has its times several times over, and the results of jobs that only judged them.
 */
static bool is_night(const FTSENT *entry)
{
    const char *name = entry->fts_name;
    if (!matches("*.@(json|csv|tsv)?(.gz)", name) ||
        matches("@(?(*.)manifest|result.previous|result.refused).json", name))
        return false;
    const int folder = (int)(entry->fts_pathlen - entry->fts_namelen);
    lk_path timing, stored;
    if (lk_path_format(&timing, NULL, "%.*stiming.json", folder, entry->fts_path) != LK_OK ||
        lk_path_format(&stored, NULL, "%.*sresult.json", folder, entry->fts_path) != LK_OK)
        return true;
    if (access(timing.text, F_OK) == 0 && access(stored.text, F_OK) == 0)
        return strcmp(name, "timing.json") == 0;
    lk_result *result;
    if (strcmp(name, "result.json") != 0 || lk_result_read(entry->fts_path, &result, NULL) != LK_OK)
        return true;
    const bool judged =
        matches("@(report|compare|mock|mutate|timing *|profile *)", lk_result_get_command(result));
    lk_result_destroy(result);
    return !judged;
}

static int by_entry_name(const FTSENT **a, const FTSENT **b)
{
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static lk_status add(lk_night_files *files, const char *path, lk_error *err)
{
    char *copy = strdup(path),
         **slot = copy ? (char **)LK_APPEND(files->paths, files->count) : NULL;
    if (!slot) {
        free(copy);
        return lk_fail(err, LK_ERR_MEMORY, "no memory to list the nights");
    }
    *slot = copy;
    return LK_OK;
}

static lk_status search(const char *path, const struct stat *other, lk_night_files *files,
                        lk_error *err)
{
    FTS *tree = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_entry_name);
    if (!tree)
        return lk_fail(err, LK_ERR_IO, "cannot read '%s': %s", path, strerror(errno));
    const size_t before = files->count;
    lk_status status = LK_OK;
    for (FTSENT *entry; status == LK_OK && (entry = fts_read(tree)) != NULL;) {
        const int kind = entry->fts_info;
        if (entry->fts_level > 0 && entry->fts_name[0] == '.')
            (void)fts_set(tree, entry, FTS_SKIP);
        else if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS)
            status = lk_fail(err, LK_ERR_IO, "cannot read %s: %s", entry->fts_path,
                             strerror(entry->fts_errno));
        else if (kind != FTS_D && kind != FTS_DP && kind != FTS_DC &&
                 (entry->fts_statp->st_ino != other->st_ino ||
                  entry->fts_statp->st_dev != other->st_dev) &&
                 (entry->fts_level == 0 || is_night(entry)))
            status = add(files, entry->fts_path, err);
    }
    (void)fts_close(tree);
    return status != LK_OK || files->count > before
               ? status
               : lk_fail(err, LK_ERR_INPUT, "%s holds no .json or .csv file of timings", path);
}

static int by_path(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* Whether two names are in the order that some locale's shell would give them. */
static bool in_shell_order(const char *a, const char *b)
{
    if (strcmp(a, b) < 0)
        return true;
    for (;; a++, b++) {
        while (ispunct((unsigned char)*a))
            a++;
        while (ispunct((unsigned char)*b))
            b++;
        if (!*a || *a != *b)
            return *a < *b;
    }
}

lk_status lk_night_files_find(const char *const *paths, size_t count, const char *other,
                              lk_night_files *files, lk_error *err)
{
    struct stat excluded = {0};
    if (other)
        (void)stat(other, &excluded);
    bool from_pattern = true;
    for (size_t i = 0; i < count; i++) {
        LK_TRY(search(paths[i], &excluded, files, err));
        from_pattern = from_pattern && (i == 0 || in_shell_order(paths[i - 1], paths[i]));
    }
    files->by_name = from_pattern;
    /* A shell puts night10 before night2. */
    if (from_pattern && files->count)
        qsort((void *)files->paths, files->count, sizeof *files->paths, by_path);
    return LK_OK;
}

static bool is_commit(const char *word)
{
    const size_t length = strspn(word, "0123456789abcdef");
    return length >= 6 && !isalnum((unsigned char)word[length]) &&
           strspn(word, "0123456789") < length && strspn(word, "abcdef") < length;
}

static bool has_year_last(const char *word)
{
    return matches("?([0-3])[0-9][-_.]?([0-3])[0-9][-_.]20[0-9][0-9]?([!0-9]*)", word);
}

lk_status lk_night_files_check_order(const lk_night_files *files, lk_error *err)
{
    for (size_t i = 1; files->by_name && i < files->count; i++) {
        const char *one = files->paths[i - 1], *other = files->paths[i];
        size_t word = 0; /* the first in which they differ */
        for (size_t at = 0; one[at] && one[at] == other[at]; at++)
            word = isalnum((unsigned char)one[at]) ? word : at + 1;
        if ((is_commit(one + word) && is_commit(other + word)) || has_year_last(one + word))
            return lk_fail(
                err, LK_ERR_INPUT,
                "neither dates nor names tell whether %s came before %s; name the nights with "
                "the year first, as in 2027-01-31@COMMIT, or list the files oldest first",
                one, other);
    }
    return LK_OK;
}

void lk_night_files_free(lk_night_files *files)
{
    for (size_t i = 0; i < files->count; i++)
        free(files->paths[i]);
    free((void *)files->paths);
}

/* Takes so many digits, after one of `marks` if that is there. */
static bool take(const char **at, const char *marks, int digits, int *value)
{
    const char *from = *at + (**at && strchr(marks, **at));
    int number = 0;
    for (int i = 0; i < digits; i++) {
        if (!isdigit((unsigned char)from[i]))
            return false;
        number = 10 * number + from[i] - '0';
    }
    *at = from + digits;
    *value = number;
    return true;
}

static double date_at(const char *at, char day[11])
{
    struct tm t = {0};
    if (!take(&at, "", 4, &t.tm_year) || !take(&at, "-/_.", 2, &t.tm_mon) ||
        !take(&at, "-/_.", 2, &t.tm_mday) || t.tm_year < 1990 || t.tm_year > 2199 || t.tm_mon < 1 ||
        t.tm_mon > 12 || t.tm_mday < 1 || t.tm_mday > 31)
        return NAN;
    int hours = 0, minutes = 0, east = 0;
    if (take(&at, "T _-", 2, &hours) && take(&at, ":-", 2, &minutes) && hours < 24 &&
        minutes < 60) {
        t.tm_hour = hours;
        t.tm_min = minutes;
        (void)take(&at, ":-", 2, &t.tm_sec);
        at += *at == '.' ? 1 + strspn(at + 1, "0123456789") : 0;
        const char sign = *at;
        if ((sign == '+' || sign == '-') && take(&at, "+-", 2, &hours) &&
            take(&at, ":", 2, &minutes) && !*at)
            east = (sign == '+' ? 60 : -60) * (60 * hours + minutes);
    }
    (void)snprintf(day, 11, "%04u-%02u-%02u", (unsigned)t.tm_year % 10000, (unsigned)t.tm_mon % 100,
                   (unsigned)t.tm_mday % 100);
    t.tm_year -= 1900;
    t.tm_mon--;
    return (double)(timegm(&t) - east);
}

double lk_date_in(const char *text, char day[11])
{
    double latest = NAN;
    const char *sign = strrchr(text, '@'); /* a commit may follow it, and look like a date */
    for (const char *at = text; *at && (at != sign || strchr(sign, '/')); at++) {
        const double found =
            at > text && isdigit((unsigned char)at[-1]) ? (double)NAN : date_at(at, day);
        latest = isnan(found) ? latest : found;
    }
    return latest;
}
