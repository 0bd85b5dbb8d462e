#include <lockstep/testing.h>

#include "control/acceptances.h"
#include "control/report_tail.h"
#include "control/test_names.h"
#include "launched.h"
#include "loader/places.h"

#include <lockstep/contract.h>

enum { MOST_SHOWN = 10 };

static struct {
    char name[LK_TEST_NAME_BYTES];
    lk_acceptances accepted;
    lk_report_tail tail;
    lk_ledger news; /* of the last check */
    lk_places places;
    lk_text complaint;
} test;

bool lk_test_is_on_mock(void)
{
    return lk_launched_mock() != NULL;
}

void lk_test_begin(const char *name)
{
    const lk_launched *run = lk_launched_mock();
    if (!run)
        return;
    lk_test_name_clean(test.name, name);
    run->sections->name_test(test.name);
    (void)setenv(LK_TEST_VARIABLE, test.name, 1);
}

void lk_test_end(void)
{
    if (lk_launched_mock())
        lk_launched_mock()->sections->finish_work();
    lk_test_begin("");
}

lk_status lk_test_accept(const char *kind, const char *pattern, lk_error *err)
{
    lk_finding_kind parsed;
    LK_TRY(lk_finding_kind_parse(kind, &parsed, err));
    const lk_launched *run = lk_launched_mock();
    return run ? lk_acceptances_add(&test.accepted, run->folder, test.name, parsed, pattern, err)
               : LK_OK;
}

/* That very one, and no other of its kind. */
static lk_status accept_finding(const lk_mock_finding *finding, lk_error *err)
{
    const lk_launched *run = lk_launched_mock();
    if (!run)
        return LK_OK;
    char *words = strndup(finding->message, lk_finding_length(finding->message));
    lk_must(words != NULL);
    const lk_status status = lk_acceptances_add(
        &test.accepted, run->folder, lk_finding_test(finding->message), finding->kind, words, err);
    free(words);
    return status;
}

static bool is_own(const char *message)
{
    return strcmp(lk_finding_test(message), test.name) == 0;
}

static bool counts_against(const lk_mock_finding *finding)
{
    return is_own(finding->message) && !finding->allowed &&
           !lk_acceptances_hold(&test.accepted, finding->kind, finding->message);
}

static void complain(const char *kind, const char *message)
{
    lk_text_printf(&test.complaint, "%s%s: %.*s", test.complaint.length ? "\n" : "", kind,
                   (int)lk_finding_length(message), message);
}

static lk_mock_record view_news(void)
{
    static const lk_counters none;
    return lk_ledger_view(&test.news, &none);
}

static lk_status judge_news(void)
{
    const lk_mock_record news = view_news();
    size_t unsupported = 0, found = 0;
    for (size_t i = 0; i < news.unsupported_count; i++)
        if (is_own(news.unsupported[i]) && unsupported++ < MOST_SHOWN)
            complain("cannot be judged", news.unsupported[i]);
    for (size_t i = 0; i < news.finding_count; i++)
        if (counts_against(&news.findings[i]) && found++ < MOST_SHOWN) {
            complain(lk_finding_kind_name(news.findings[i].kind), news.findings[i].message);
            lk_places_explain(&test.places, &test.complaint, news.findings[i].stack);
        }
    if (found > MOST_SHOWN)
        lk_text_printf(&test.complaint, "\nand %zu more findings", found - MOST_SHOWN);
    return unsupported ? LK_ERR_UNAVAILABLE : found ? LK_ERR_CHECK : LK_OK;
}

lk_status lk_test_check(const char **complaint)
{
    const lk_launched *run = lk_launched_mock();
    lk_status status = LK_OK;
    lk_text_free(&test.complaint);
    lk_ledger_clear(&test.news);
    if (run) {
        lk_error err;
        run->sections->recover();
        if (lk_report_tail_read(&test.tail, run->folder, &test.news, &err) == LK_OK) {
            status = judge_news();
        } else {
            complain("cannot be judged", err.message);
            status = LK_ERR_UNAVAILABLE;
        }
    }
    *complaint = lk_text_string(&test.complaint);
    return status;
}

lk_status lk_test_excuse(lk_error *err)
{
    const lk_mock_record news = view_news();
    for (size_t i = 0; i < news.finding_count; i++)
        if (counts_against(&news.findings[i]))
            LK_TRY(accept_finding(&news.findings[i], err));
    return LK_OK;
}

lk_status lk_test_expect_finding(const lk_mock_record *record, lk_finding_kind kind,
                                 const char *words, lk_error *err)
{
    LK_TRY(lk_contract_finding(record, kind, words, err));
    for (size_t i = 0; i < record->finding_count; i++) {
        const lk_mock_record one = {.findings = &record->findings[i], .finding_count = 1};
        if (lk_contract_finding(&one, kind, words, NULL) == LK_OK)
            LK_TRY(accept_finding(one.findings, err));
    }
    return LK_OK;
}

lk_status lk_test_sweep(const lk_mock *mock, const lk_sweep *sweep, lk_sweep_totals *totals,
                        lk_error *err)
{
    const lk_status status = lk_sweep_run(mock, sweep, totals, err);
    if (lk_test_is_on_mock())
        (void)mock->reset(NULL, NULL);
    return status;
}
