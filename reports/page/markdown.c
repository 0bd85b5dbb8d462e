/* The summary for a CI job's page, in GitHub's Markdown. Such pages take about a megabyte, so lists
 * and messages are cut short; report.html has them whole. */
#include "jobs.h"

#include <ctype.h>
#include <string.h>

enum { MOST_FAILURES = 30, MOST_SKIPS = 100, MOST_LINES = 40, MOST_BYTES = 2000 };

/* Cuts between characters, not within one. */
static size_t shortened(const char *text, size_t length)
{
    if (length <= MOST_BYTES)
        return length;
    for (length = MOST_BYTES; ((unsigned char)text[length] & 0xc0) == 0x80;)
        length--;
    return length;
}

/* Appends users' words on one line, with nothing left that Markdown would act on. */
static void put_words(lk_text *page, const char *words)
{
    const size_t length = shortened(words, strlen(words));
    for (size_t i = 0; i < length; i++) {
        const bool within_word = words[i] == '_' && i > 0 && isalnum((unsigned char)words[i - 1]) &&
                                 isalnum((unsigned char)words[i + 1]);
        if (strchr("\\`*_[]<>|&~#$@!", words[i]) && !within_word)
            lk_text_append(page, "\\", 1);
        lk_text_append(page, (unsigned char)words[i] < ' ' ? " " : &words[i], 1);
    }
}

/* An indented block, which no text can break out of. */
static void put_block(lk_text *page, const char *text)
{
    if (!*text)
        return;
    for (int lines = 0; *text && lines < MOST_LINES; lines++) {
        const size_t length = strcspn(text, "\r\n");
        lk_text_printf(page, "    %.*s\n", (int)shortened(text, length), text);
        text += length + (text[length] != '\0');
    }
    lk_text_printf(page, "%s\n", *text ? "    ...\n" : "");
}

static void put_problem(lk_text *page, const char *job, const char *name, const char *message,
                        const char *repeat)
{
    lk_text_printf(page, "### ");
    put_words(page, job);
    lk_text_printf(page, ": ");
    put_words(page, name);
    lk_text_printf(page, "\n\n");
    put_block(page, message);
    if (*repeat)
        lk_text_printf(page, "Repeat it with:\n\n");
    put_block(page, repeat);
}

static void put_problems(lk_text *page, const lk_job *whole, const lk_jobs *jobs)
{
    size_t count = 0;
    LK_EACH_CHECK (check, whole->result)
        if (check.status == LK_FAIL && ++count <= MOST_FAILURES)
            put_problem(page, check.job, check.name, check.message, check.repeat);
    LK_EACH_JOB (job, jobs)
        if (*lk_job_problem(job) && ++count <= MOST_FAILURES)
            put_problem(page, job->name, "not judged", lk_job_problem(job),
                        lk_result_get_context(job->result, "repeat"));
    if (count > MOST_FAILURES)
        lk_text_printf(page, "%zu more are in report.html.\n\n", count - MOST_FAILURES);
}

static void put_cells(lk_text *page, const char *const *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        lk_text_printf(page, "| ");
        put_words(page, cells[i]);
        lk_text_printf(page, " ");
    }
}

static void put_jobs(lk_text *page, const lk_jobs *jobs)
{
    lk_text_printf(page,
                   "## Jobs\n\n"
                   "| job | verdict | device | driver | commit | passed | failed | skipped |\n"
                   "|---|---|---|---|---|--:|--:|--:|\n");
    LK_EACH_JOB (job, jobs) {
        const char *cells[] = {job->name, lk_verdict_words(lk_job_verdict(job)),
                               lk_result_get_context(job->result, "device"),
                               lk_result_get_context(job->result, "driver"),
                               lk_result_get_context(job->result, "commit")};
        put_cells(page, cells, LK_COUNT(cells));
        lk_text_printf(page, "| %zu | %zu | %zu |\n", lk_result_count(job->result, LK_PASS),
                       lk_result_count(job->result, LK_FAIL),
                       lk_result_count(job->result, LK_SKIP));
    }
}

static void put_skips(lk_text *page, const lk_job *whole)
{
    if (!lk_result_count(whole->result, LK_SKIP))
        return;
    lk_text_printf(page, "\n## Skipped\n\n| job | check | reason |\n|---|---|---|\n");
    size_t count = 0;
    LK_EACH_CHECK (check, whole->result) {
        if (check.status != LK_SKIP || ++count > MOST_SKIPS)
            continue;
        const char *cells[] = {check.job, check.name, check.message};
        put_cells(page, cells, LK_COUNT(cells));
        lk_text_printf(page, "|\n");
    }
    if (count > MOST_SKIPS)
        lk_text_printf(page, "\n%zu more are in report.html.\n", count - MOST_SKIPS);
}

void lk_report_markdown(lk_text *page, const lk_job *whole, const lk_jobs *jobs)
{
    lk_text_printf(page, "# Lockstep: %s\n\n%zu passed, %zu failed, %zu skipped\n\n",
                   lk_verdict_words(lk_job_verdict(whole)), lk_result_count(whole->result, LK_PASS),
                   lk_result_count(whole->result, LK_FAIL),
                   lk_result_count(whole->result, LK_SKIP));
    if (strcmp(lk_job_verdict(whole), "pass") != 0)
        lk_text_printf(page, "## What went wrong\n\n");
    put_problems(page, whole, jobs);
    put_jobs(page, jobs);
    put_skips(page, whole);
}
