/* The page of the HTML report: the verdict, then what went wrong, then the rest. It has no script
 * and loads nothing. */
#include "html_evidence.h"

#include <lockstep/version.h>

#include <string.h>

extern const unsigned char lk_report_style[];

enum { MOST_TILES = 12, MOST_HEADLINES = 8 };

static void put_badge(lk_text *page, const char *verdict)
{
    lk_html(page, "<span class=\"badge %s\">%s</span>", verdict, lk_verdict_words(verdict));
}

static void put_fact(lk_text *page, const lk_jobs *jobs, const char *label, const char *name)
{
    lk_text values = {0};
    lk_jobs_facts(jobs, name, &values);
    if (values.length)
        lk_html(page, "<div><dt>%s</dt><dd>%s</dd></div>", label, values.data);
    lk_text_free(&values);
}

/* One line for each job that went wrong, which leads to its details. */
static void put_headlines(lk_text *page, const lk_jobs *jobs)
{
    size_t count = 0;
    LK_EACH_JOB (job, jobs) {
        if (!lk_job_went_wrong(job) || ++count > MOST_HEADLINES)
            continue;
        lk_check check = lk_result_get_check(job->result, 0);
        while (check.name && check.status != LK_FAIL)
            check = lk_result_get_check(job->result, check.index + 1);
        lk_html(page, "<a class=\"headline %s\" href=\"#job-%s\"><b>%s</b> %s", lk_job_verdict(job),
                job->name, job->name, check.name ? check.name : "not judged");
        if (lk_result_count(job->result, LK_FAIL) > 1)
            lk_text_printf(page, " and %zu more", lk_result_count(job->result, LK_FAIL) - 1);
        lk_html(page, " <small>%s</small></a>\n", check.name ? check.message : lk_job_problem(job));
    }
    if (count > MOST_HEADLINES)
        lk_text_printf(page, "<p class=\"note\">and %zu more jobs</p>", count - MOST_HEADLINES);
}

static void put_header(lk_text *page, const lk_job *whole, const lk_jobs *jobs)
{
    const char *verdict = lk_job_verdict(whole), *latest = "";
    size_t unjudged = 0;
    LK_EACH_JOB (job, jobs) {
        unjudged += *lk_job_problem(job) != '\0';
        if (strcmp(lk_result_get_context(job->result, "date"), latest) > 0)
            latest = lk_result_get_context(job->result, "date");
    }
    const size_t passed = lk_result_count(whole->result, LK_PASS),
                 failed = lk_result_count(whole->result, LK_FAIL);
    const size_t skipped = lk_result_count(whole->result, LK_SKIP);

    lk_html(page, "<header class=\"%s\"><p class=\"brand\">Lockstep report</p><h1>%s</h1>", verdict,
            lk_verdict_words(verdict));
    lk_text_printf(page,
                   "<p class=\"counts\"><b>%zu</b> failed, <b>%zu</b> passed, <b>%zu</b> skipped",
                   failed, passed, skipped);
    if (unjudged)
        lk_text_printf(page, ", <b>%zu</b> job%s not judged", unjudged, unjudged == 1 ? "" : "s");
    lk_html(page, "</p><div class=\"bar\">");
    const char *const parts[] = {"fail", "error", "pass", "skip"};
    const size_t sizes[] = {failed, unjudged, passed, skipped};
    for (size_t i = 0; i < LK_COUNT(parts); i++)
        if (sizes[i])
            lk_text_printf(page, "<i class=\"%s\" style=\"flex:%zu\"></i>", parts[i], sizes[i]);
    lk_html(page, "</div><dl>");
    put_fact(page, jobs, "Device", "device");
    put_fact(page, jobs, "Driver", "driver");
    put_fact(page, jobs, "Commit", "commit");
    if (*latest)
        lk_html(page, "<div><dt>Finished</dt><dd>%s</dd></div>", latest);
    lk_html(page, "</dl>");
    put_headlines(page, jobs);
    lk_html(page, "</header>\n");
}

static void put_problem(lk_text *page, const char *verdict, const char *name, const char *message,
                        const char *repeat)
{
    lk_html(page, "<h4 class=\"%s\">%s</h4><pre>%s</pre>", verdict, name, message);
    if (*repeat)
        lk_html(page, "<p class=\"repeat\"><span>Repeat</span><code>%s</code></p>\n", repeat);
}

static void open_job(lk_text *page, const char *look, const lk_job *job)
{
    lk_html(page, "<article class=\"%s\"><h3>%s <small>%s</small></h3>", look, job->name,
            lk_result_get_context(job->result, "device"));
}

/* A run is made for its figures. Those of any other job stand with its checks. */
static bool has_headline_metrics(const lk_job *job)
{
    return strcmp(lk_result_get_command(job->result), "run") == 0 &&
           lk_result_next_metric(job->result, NULL);
}

static void put_metrics(lk_text *page, const lk_job *job)
{
    json_t *metrics = json_object_get(job->result->root, "metrics"), *value;
    const bool folded = json_object_size(metrics) > MOST_TILES && !has_headline_metrics(job);
    if (folded)
        lk_text_printf(page, "<details><summary>%zu figures</summary>", json_object_size(metrics));
    lk_html(page, "<dl class=\"%s\">", folded ? "list" : "tiles");
    const char *name;
    json_object_foreach (metrics, name, value) {
        lk_html(page, "<div><dt>%s</dt><dd>", name);
        lk_html_number(page, json_number_value(value));
        lk_html(page, "</dd></div>");
    }
    lk_text_printf(page, "</dl>%s", folded ? "</details>" : "");
}

static void put_problems(lk_text *page, const lk_job *job)
{
    if (!lk_job_went_wrong(job))
        return;
    lk_evidence evidence;
    if (!lk_evidence_gather(&evidence, job, true)) {
        lk_evidence_free(&evidence);
        page->failed = true;
        return;
    }
    lk_html(page, "<div class=\"anchor\" id=\"job-%s\"></div>", job->name);
    open_job(page, lk_job_verdict(job), job);
    if (*lk_job_problem(job))
        put_problem(page, "error", "Not judged", lk_job_problem(job),
                    lk_result_get_context(job->result, "repeat"));
    LK_EACH_CHECK (check, job->result) {
        if (check.status != LK_FAIL)
            continue;
        const char *repeat = check.repeat;
        put_problem(page, "fail", check.name, check.message,
                    *repeat ? repeat : lk_result_get_context(job->result, "repeat"));
        lk_evidence_put(page, &evidence, check.name);
    }
    if (has_headline_metrics(job))
        put_metrics(page, job);
    lk_evidence_put(page, &evidence, "");
    lk_evidence_free(&evidence);
    lk_html(page, "</article>\n");
}

static void put_job_row(lk_text *page, const lk_job *job)
{
    lk_html(page, "<tr><td>");
    put_badge(page, lk_job_verdict(job));
    lk_html(
        page,
        "</td><td><b>%s</b><small>%s %s</small></td><td>%s<small>%s</small></td>"
        "<td>%s<small>%s</small></td>",
        job->name, lk_result_get_command(job->result), lk_result_get_context(job->result, "shard"),
        lk_result_get_context(job->result, "device"), lk_result_get_context(job->result, "driver"),
        lk_result_get_context(job->result, "commit"), lk_result_get_context(job->result, "host"));
    const lk_check_status order[] = {LK_FAIL, LK_PASS, LK_SKIP};
    for (size_t i = 0; i < LK_COUNT(order); i++) {
        const size_t count = lk_result_count(job->result, order[i]);
        const char *look = order[i] == LK_FAIL ? " fail" : "";
        lk_text_printf(page, "<td class=\"number%s\">%zu</td>", count ? look : " none", count);
    }
    lk_html(page, "</tr>\n");
}

static void put_measurements(lk_text *page, const lk_job *job)
{
    lk_text inside = {0};
    if (has_headline_metrics(job) && !lk_job_went_wrong(job))
        put_metrics(&inside, job);
    lk_evidence evidence;
    if (lk_evidence_gather(&evidence, job, false))
        lk_evidence_put(&inside, &evidence, NULL);
    else
        inside.failed = true;
    lk_evidence_free(&evidence);
    if (inside.length) {
        open_job(page, "plain", job);
        lk_text_append(page, inside.data, inside.length);
        lk_html(page, "</article>\n");
    }
    page->failed |= inside.failed;
    lk_text_free(&inside);
}

static void put_skips(lk_text *page, const lk_job *job)
{
    LK_EACH_CHECK (check, job->result)
        if (check.status == LK_SKIP)
            lk_html(page, "<tr><td>%s</td><td>%s</td><td>%s</td></tr>\n", job->name, check.name,
                    check.message);
}

static void put_checks(lk_text *page, const lk_job *job)
{
    if (!lk_result_get_check(job->result, 0).name)
        return;
    lk_html(page, "<details class=\"checks\"><summary><b>%s</b><span class=\"cells\">", job->name);
    LK_EACH_CHECK (check, job->result)
        lk_html(page, "<i class=\"%s\" title=\"%s\"></i>", lk_check_status_name(check.status),
                check.name);
    lk_html(page, "</span></summary>");
    if (!has_headline_metrics(job))
        put_metrics(page, job);
    lk_html(page, "<table>");
    LK_EACH_CHECK (check, job->result) {
        lk_html(page, "<tr><td>");
        put_badge(page, lk_check_status_name(check.status));
        lk_html(page, "</td><td>%s<small>%s</small></td><td>%s</td><td class=\"number\">",
                check.name, check.message, check.ran_on);
        if (check.seconds > 0)
            lk_text_printf(page, "%.2f s", check.seconds);
        lk_html(page, "</td></tr>\n");
    }
    lk_html(page, "</table></details>\n");
}

static const struct {
    const char *id, *title;
    const char *table_head;                        /* NULL unless the jobs give rows of one table */
    void (*put)(lk_text *page, const lk_job *job); /* NULL for the sources, which join all jobs */
} sections[] = {
    {"wrong", "What went wrong", NULL, put_problems},
    {"jobs", "Jobs",
     "<th>Verdict</th><th>Job</th><th>Device and driver</th><th>Commit and host</th>"
     "<th class=\"number\">Failed</th><th class=\"number\">Passed</th>"
     "<th class=\"number\">Skipped</th>",
     put_job_row},
    {"skipped", "Skipped", "<th>Job</th><th>Check</th><th>Reason</th>", put_skips},
    {"measured", "Measurements", NULL, put_measurements},
    {"source", "Source", NULL, NULL},
    {"checks", "All checks", NULL, put_checks},
};

/* A section with nothing in it is left out, with its link. */
static void put_section(lk_text *links, lk_text *body, size_t which, const lk_jobs *jobs)
{
    lk_text inside = {0};
    if (sections[which].put) {
        LK_EACH_JOB (job, jobs)
            sections[which].put(&inside, job);
    } else {
        lk_html_sources(&inside, jobs);
    }
    const char *head = sections[which].table_head;
    if (inside.length) {
        lk_html(links, "<a href=\"#%s\">%s</a>", sections[which].id, sections[which].title);
        lk_html(body, "<section id=\"%s\"><h2>%s</h2>\n", sections[which].id,
                sections[which].title);
        if (head)
            lk_text_printf(body, "<div class=\"sheet\"><table><thead><tr>%s</tr></thead>\n", head);
        lk_text_append(body, inside.data, inside.length);
        lk_text_printf(body, "%s</section>\n", head ? "</table></div>" : "");
    }
    body->failed |= inside.failed;
    lk_text_free(&inside);
}

void lk_report_html(lk_text *page, const lk_job *whole, const lk_jobs *jobs)
{
    lk_html(page,
            "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" "
            "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n"
            "<title>%s - Lockstep report</title>\n",
            lk_verdict_words(lk_job_verdict(whole)));
    lk_text_printf(page, "<style>\n%s</style></head><body>\n", (const char *)lk_report_style);
    put_header(page, whole, jobs);

    lk_text body = {0};
    lk_html(page, "<nav>");
    for (size_t i = 0; i < LK_COUNT(sections); i++)
        put_section(page, &body, i, jobs);
    lk_html(page, "</nav><main>\n");
    lk_text_append(page, lk_text_string(&body), body.length);
    lk_html(page, "</main><footer>Lockstep %s</footer></body></html>\n", lk_version());
    page->failed |= body.failed;
    lk_text_free(&body);
}
