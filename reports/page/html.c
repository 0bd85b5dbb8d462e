/* The page of the HTML report: the verdict, then what went wrong, then the rest. It has no script
 * and loads nothing. */
#include "html.h"

#include <lockstep/version.h>

#include <string.h>

extern const unsigned char lk_report_style[];

enum { MOST_TILES = 12, MOST_HEADLINES = 8, MOST_OPEN_FINDINGS = 2 };

static bool went_wrong(const lk_job *job)
{
    return lk_result_count(job->result, LK_FAIL) || *lk_job_problem(job);
}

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
        if (!went_wrong(job) || ++count > MOST_HEADLINES)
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

/* A finding or an exhibit stands with the failed check that it came from; with the job's failures,
 * as "", if it is from the failed job as a whole; and otherwise, as NULL, among the measurements.
 */
static const char *place_of(const lk_job *job, const char *source)
{
    if (!*source)
        return went_wrong(job) ? "" : NULL;
    LK_EACH_CHECK (check, job->result)
        if (check.status == LK_FAIL && strcmp(check.name, source) == 0)
            return source;
    return NULL;
}

static bool stands_at(const lk_job *job, const char *source, const char *place)
{
    const char *own = place_of(job, source);
    return own && place ? strcmp(own, place) == 0 : own == place;
}

static bool is_quoted(const lk_job *job, lk_finding_entry finding)
{
    LK_EACH_CHECK (check, job->result)
        if (check.status == LK_FAIL && strstr(check.message, finding.message))
            return true;
    return false;
}

static void put_findings(lk_text *page, const lk_job *job, const char *place)
{
    lk_text list = {0};
    size_t count = 0;
    LK_EACH_FINDING (finding, job->result)
        if (stands_at(job, finding.source, place) && !is_quoted(job, finding) && ++count)
            lk_html(&list, "<p class=\"finding\"><b>%s</b> %s</p>\n", finding.kind,
                    finding.message);
    if (count > MOST_OPEN_FINDINGS)
        lk_text_printf(page, "<details><summary>%zu further findings</summary>%s</details>", count,
                       lk_text_string(&list));
    else if (count)
        lk_text_printf(page, "%s", lk_text_string(&list));
    page->failed |= list.failed;
    lk_text_free(&list);
}

static void put_picture(lk_text *page, const json_t *picture)
{
    lk_html(page, "<img alt=\"%s\" src=\"data:image/png;base64,%s\">",
            lk_json_text(picture, "title"), lk_json_text(picture, "png"));
}

static void put_exhibit(lk_text *page, const json_t *exhibit)
{
    static const struct {
        const char *kind;
        void (*put)(lk_text *page, const json_t *exhibit);
    } kinds[] = {{"table", lk_html_table},
                 {"picture", put_picture},
                 {"series", lk_html_series},
                 {"timeline", lk_html_timeline}};

    const char *kind = lk_json_text(exhibit, "kind");
    lk_html(page, "<figure class=\"of-%s\"><figcaption>%s <small>%s</small></figcaption>", kind,
            lk_json_text(exhibit, "title"), lk_json_text(exhibit, "source"));
    size_t known = 0;
    while (known < LK_COUNT(kinds) && strcmp(kinds[known].kind, kind) != 0)
        known++;
    if (known < LK_COUNT(kinds))
        kinds[known].put(page, exhibit);
    else
        lk_html(page, "<p class=\"note\">This Lockstep cannot draw a '%s'.</p>", kind);
    if (*lk_json_text(exhibit, "caption"))
        lk_html(page, "<p class=\"note\">%s</p>", lk_json_text(exhibit, "caption"));
    lk_html(page, "</figure>\n");
}

static void put_evidence(lk_text *page, const lk_job *job, const char *place)
{
    put_findings(page, job, place);
    size_t index;
    const json_t *item;
    /* What is drawn is taken in sooner than a table, so it comes first. */
    for (int tables = 0; tables <= 1; tables++)
        json_array_foreach (json_object_get(job->result->root, "exhibits"), index, item)
            if ((strcmp(lk_json_text(item, "kind"), "table") == 0) == tables &&
                stands_at(job, lk_json_text(item, "source"), place))
                put_exhibit(page, item);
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

static void put_problems(lk_text *page, const lk_job *job)
{
    if (!went_wrong(job))
        return;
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
        put_evidence(page, job, check.name);
    }
    put_evidence(page, job, "");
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

static void put_metrics(lk_text *page, const lk_job *job)
{
    json_t *metrics = json_object_get(job->result->root, "metrics"), *value;
    const size_t count = json_object_size(metrics);
    if (count > MOST_TILES)
        lk_text_printf(page, "<details><summary>%zu figures</summary>", count);
    lk_html(page, "<dl class=\"%s\">", count > MOST_TILES ? "list" : "tiles");
    const char *name;
    json_object_foreach (metrics, name, value) {
        lk_html(page, "<div><dt>%s</dt><dd>", name);
        lk_html_number(page, json_number_value(value));
        lk_html(page, "</dd></div>");
    }
    lk_text_printf(page, "</dl>%s", count > MOST_TILES ? "</details>" : "");
}

/* A job with nothing to show but its figures has those under its checks. */
static void put_measurements(lk_text *page, const lk_job *job)
{
    lk_text evidence = {0};
    put_evidence(&evidence, job, NULL);
    if (evidence.length) {
        open_job(page, "plain", job);
        lk_text_append(page, evidence.data, evidence.length);
        lk_html(page, "</article>\n");
    }
    page->failed |= evidence.failed;
    lk_text_free(&evidence);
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
    const char *table_head; /* NULL unless the jobs give rows of one table */
    void (*put)(lk_text *page, const lk_job *job);
} sections[] = {
    {"wrong", "What went wrong", NULL, put_problems},
    {"jobs", "Jobs",
     "<th>Verdict</th><th>Job</th><th>Device and driver</th><th>Commit and host</th>"
     "<th class=\"number\">Failed</th><th class=\"number\">Passed</th>"
     "<th class=\"number\">Skipped</th>",
     put_job_row},
    {"skipped", "Skipped", "<th>Job</th><th>Check</th><th>Reason</th>", put_skips},
    {"measured", "Measurements", NULL, put_measurements},
    {"checks", "All checks", NULL, put_checks},
};

/* A section with nothing in it is left out, with its link. */
static void put_section(lk_text *links, lk_text *body, size_t which, const lk_jobs *jobs)
{
    lk_text inside = {0};
    LK_EACH_JOB (job, jobs)
        sections[which].put(&inside, job);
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
