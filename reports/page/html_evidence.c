#include "html_evidence.h"

enum { MEASUREMENTS, WHOLE_JOB, FIRST_CHECK };
enum { MOST_OPEN_FINDINGS = 2, MOST_SEARCHED_FAILURES = 32 };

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
    const char *title = lk_json_text(exhibit, "title"), *source = lk_json_text(exhibit, "source");
    lk_html(page, "<figure class=\"of-%s%s\"><figcaption>%s <small>%s</small></figcaption>", kind,
            json_object_get(exhibit, "fit") ? " history" : "", title,
            strcmp(source, title) != 0 ? source : "");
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

static size_t place_of(const lk_evidence *e, const lk_job *job, const char *source)
{
    if (!*source)
        return lk_job_went_wrong(job) ? WHOLE_JOB : MEASUREMENTS;
    const lk_table_entry *check = lk_table_find(&e->failed, source, strlen(source));
    return check ? check->value : MEASUREMENTS;
}

/* A finding is not shown again if its own failure, or one of the first, has its words. */
static bool is_quoted(const lk_evidence *e, const lk_job *job, lk_finding_entry finding)
{
    const size_t own = place_of(e, job, *finding.source ? finding.source : finding.point);
    for (size_t i = FIRST_CHECK; i < e->count && i < FIRST_CHECK + MOST_SEARCHED_FAILURES; i++)
        if (strstr(e->places[i].failure, finding.message))
            return true;
    return own >= FIRST_CHECK && strstr(e->places[own].failure, finding.message);
}

bool lk_evidence_gather(lk_evidence *e, const lk_job *job, bool of_failures)
{
    *e = (lk_evidence){
        .failed = {.borrows_keys = true},
        .places = calloc(FIRST_CHECK + lk_result_count(job->result, LK_FAIL), sizeof *e->places)};
    if (!e->places)
        return false;
    e->count = FIRST_CHECK;
    LK_EACH_CHECK (check, job->result) {
        if (check.status != LK_FAIL)
            continue;
        lk_table_entry *entry = lk_table_add(&e->failed, check.name, strlen(check.name));
        if (!entry)
            return false;
        entry->value = entry->value ?: e->count;
        e->places[e->count++].failure = check.message;
    }
    LK_EACH_FINDING (finding, job->result) {
        lk_place_on_page *place = &e->places[place_of(e, job, finding.source)];
        if ((place != e->places) == of_failures && !is_quoted(e, job, finding) &&
            ++place->finding_count)
            lk_html(&place->findings, "<p class=\"finding\"><b>%s</b> %s</p>\n", finding.kind,
                    finding.message);
    }
    size_t index;
    const json_t *item;
    json_array_foreach (json_object_get(job->result->root, "exhibits"), index, item) {
        lk_place_on_page *place = &e->places[place_of(e, job, lk_json_text(item, "source"))];
        const bool is_table = strcmp(lk_json_text(item, "kind"), "table") == 0;
        if ((place != e->places) == of_failures &&
            strcmp(lk_json_text(item, "kind"), "source") != 0)
            put_exhibit(is_table ? &place->tables : &place->drawings, item);
    }
    return true;
}

static void move(lk_text *page, lk_text *part)
{
    lk_text_append(page, lk_text_string(part), part->length);
    page->failed |= part->failed;
    lk_text_free(part);
}

void lk_evidence_put(lk_text *page, lk_evidence *e, const char *place_name)
{
    const lk_table_entry *check = place_name && *place_name
                                      ? lk_table_find(&e->failed, place_name, strlen(place_name))
                                      : NULL;
    lk_place_on_page *place = &e->places[check        ? check->value
                                         : place_name ? WHOLE_JOB
                                                      : MEASUREMENTS];
    const bool folded = place->finding_count > MOST_OPEN_FINDINGS;
    if (folded)
        lk_text_printf(page, "<details><summary>%zu further findings</summary>",
                       place->finding_count);
    move(page, &place->findings);
    if (folded)
        lk_html(page, "</details>");
    place->finding_count = 0;
    /* What is drawn is taken in sooner than a table, so it comes first. */
    move(page, &place->drawings);
    move(page, &place->tables);
}

void lk_evidence_free(lk_evidence *e)
{
    for (size_t i = 0; i < e->count; i++) {
        lk_text_free(&e->places[i].findings);
        lk_text_free(&e->places[i].drawings);
        lk_text_free(&e->places[i].tables);
    }
    free(e->places);
    lk_table_clear(&e->failed);
}
