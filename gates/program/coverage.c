/* Adds a run's coverage to a file that other runs may be adding to. */
#include "counts.h"
#include "lcov.h"

#include "control/short_name.h"
#include "control/tallies.h"

#include <lockstep/file.h>
#include <lockstep/source_file.h>

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/file.h>
#include <unistd.h>

typedef struct {
    lk_lcov lcov;
    lk_table unplaced; /* the kernels that ran without source lines */
    lk_text first_unplaced;
} coverage;

static lk_status note_unplaced(coverage *c, const char *symbol, lk_error *err)
{
    if (!lk_table_add(&c->unplaced, symbol, strlen(symbol)))
        return lk_fail(err, LK_ERR_MEMORY, "no memory for the coverage");
    if (!c->first_unplaced.length)
        lk_short_name(&c->first_unplaced, symbol);
    return LK_OK;
}

static lk_status take(void *state, const lk_tally_record *record, lk_error *err)
{
    coverage *c = state;
    const char *const *fields = record->fields;
    lk_lcov_count count = {LK_LCOV_LINE, (uint32_t)strtoul(fields[1], NULL, 10), .name = "",
                           .count = *record->counts};
    if (record->kind == LK_TALLY_FUNCTION) {
        count.kind = LK_LCOV_FUNCTION;
        count.name = fields[2];
    } else if (record->kind == LK_TALLY_BRANCH) {
        count.kind = LK_LCOV_BRANCH;
        count.branch = (uint32_t)strtoul(fields[2], NULL, 10);
        count.outcome = (uint32_t)strtoul(fields[3], NULL, 10);
    } else if (record->kind != LK_TALLY_LINE) {
        return record->kind == LK_TALLY_NO_LINES ? note_unplaced(c, fields[0], err) : LK_OK;
    }
    return lk_lcov_add(&c->lcov, fields[0], count, err);
}

/* The file is replaced, so the lock is on its folder. */
static lk_status merge(lk_lcov *lcov, const char *path, lk_error *err)
{
    lk_path folder;
    if (!realpath(path, folder.text))
        LK_TRY(lk_path_format(&folder, err, "%s", path));
    const int lock = open(dirname(folder.text), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    while (lock >= 0 && flock(lock, LOCK_EX) != 0 && errno == EINTR) {
    }
    lk_status status = lk_lcov_read(lcov, path, err);
    lk_lcov_finish(lcov);
    if (status == LK_OK)
        status = lk_lcov_write(lcov, path, err);
    if (lock >= 0)
        close(lock);
    return status;
}

static void list_source(const lk_lcov_source *source, lk_result *result)
{
    lk_listed_line *lines = calloc(source->counts.count, sizeof *lines);
    size_t count = 0;
    for (size_t i = 0; lines && i < source->counts.count; i++) {
        const lk_lcov_count *c = &source->counts.items[i];
        if (c->kind == LK_LCOV_LINE) {
            lines[count++] = (lk_listed_line){c->line, true, .runs = c->count};
        } else if (c->kind == LK_LCOV_BRANCH && count) {
            lines[count - 1].branches++;
            lines[count - 1].taken += c->count > 0;
        }
    }
    lk_result_source(result, source->path, lines, count);
    free(lines);
}

static void describe(const lk_lcov *lcov, const char *path, bool listed, lk_result *result)
{
    static const char *const metrics[] = {"function_coverage", "line_coverage", "branch_coverage"};
    size_t found[LK_COUNT(metrics)] = {0}, hit[LK_COUNT(metrics)] = {0};
    for (size_t i = 0; i < lcov->sources.count; i++) {
        const lk_lcov_source *source = &lcov->sources.items[i];
        for (size_t at = 0; at < source->counts.count; at++) {
            found[source->counts.items[at].kind]++;
            hit[source->counts.items[at].kind] += source->counts.items[at].count > 0;
        }
        if (listed)
            list_source(source, result);
    }
    for (size_t i = 0; i < LK_COUNT(metrics); i++)
        lk_result_metric(result, metrics[i], (double)hit[i] / (double)found[i]);
    lk_result_check(
        result, "coverage", LK_PASS,
        "%zu of %zu lines, %zu of %zu branches and %zu of %zu functions have run, in %s",
        hit[LK_LCOV_LINE], found[LK_LCOV_LINE], hit[LK_LCOV_BRANCH], found[LK_LCOV_BRANCH],
        hit[LK_LCOV_FUNCTION], found[LK_LCOV_FUNCTION], path);
}

static lk_status store(coverage *c, const char *report_folder, const char *path, bool listed,
                       lk_result *result, lk_error *err)
{
    LK_TRY(lk_tallies_read(report_folder, take, c, err));
    const char *unplaced = lk_text_string(&c->first_unplaced);
    if (c->unplaced.count && !c->lcov.sources.count)
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "kernel %s has no source lines to cover; compile with -lineinfo", unplaced);
    LK_TRY(merge(&c->lcov, path, err));
    describe(&c->lcov, path, listed, result);
    if (c->unplaced.count)
        lk_result_check(result, "coverage", LK_SKIP,
                        "%zu of the kernels that ran, such as %s, have no source lines; compile "
                        "with -lineinfo",
                        c->unplaced.count, unplaced);
    return LK_OK;
}

lk_status lk_coverage_store(const char *report_folder, const char *path, bool listed,
                            lk_result *result, lk_error *err)
{
    coverage c = {0};
    const lk_status status = store(&c, report_folder, path, listed, result, err);
    lk_lcov_free(&c.lcov);
    lk_table_clear(&c.unplaced);
    lk_text_free(&c.first_unplaced);
    return status;
}
