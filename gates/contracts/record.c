/* Verdicts on a record as a whole: its uploads, its trace and its findings. */
#include <lockstep/contract.h>
#include <lockstep/trace.h>

#include "control/test_names.h"

#include <inttypes.h>
#include <string.h>

lk_status lk_contract_uploaded_once(const lk_mock_record *record, const char *symbol,
                                    const void *bytes, size_t size, lk_error *err)
{
    const lk_mock_op *upload = NULL;
    size_t count = 0;
    for (size_t i = 0; i < record->op_count; i++) {
        const lk_mock_op *op = &record->ops[i];
        if (op->kind == LK_OP_UPLOAD && op->data && lk_kernel_is(op->name, symbol)) {
            upload = op;
            count++;
        }
    }
    if (count != 1)
        return lk_fail(err, LK_ERR_CHECK, "expected one upload to %s, found %zu", symbol, count);
    if (upload->bytes != size || upload->to.offset != 0)
        return lk_fail(err, LK_ERR_CHECK, "expected %zu bytes at the start of %s, found `%s`", size,
                       symbol, upload->line);
    const unsigned char *found = upload->data, *expected = bytes;
    for (size_t i = 0; i < size; i++)
        if (found[i] != expected[i])
            return lk_fail(err, LK_ERR_CHECK, "byte %zu of %s: expected 0x%02x, found 0x%02x", i,
                           symbol, expected[i], found[i]);
    return LK_OK;
}

lk_status lk_contract_trace(const lk_mock_record *record, const char *path, lk_error *err)
{
    lk_trace_difference difference;
    LK_TRY(lk_trace_compare_record(path, record, &difference, err));
    if (difference.differs)
        return lk_fail(err, LK_ERR_CHECK, "%s\n%s", difference.summary, difference.context);
    if (difference.operations == 0)
        return lk_fail(err, LK_ERR_CHECK, "neither the record nor %s holds an operation", path);
    return LK_OK;
}

lk_status lk_contract_no_findings(const lk_mock_record *record, lk_error *err)
{
    for (size_t i = 0; i < record->finding_count; i++) {
        const lk_mock_finding *finding = &record->findings[i];
        if (finding->allowed)
            continue;
        /* An interpreter's frames come first, and are words already. */
        const char *frame = finding->stack && *finding->stack != '/' ? finding->stack : "";
        return lk_fail(err, LK_ERR_CHECK, "%s: %.*s%s%.*s (finding 1 of %zu)",
                       lk_finding_kind_name(finding->kind),
                       (int)lk_finding_length(finding->message), finding->message,
                       *frame ? ", " : "", (int)strcspn(frame, LK_FRAME_SEPARATOR), frame,
                       record->failing_count);
    }
    if (record->unsupported_count)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "cannot be judged: %s", record->unsupported[0]);
    if (record->calls == 0)
        return lk_fail(err, LK_ERR_CHECK, "no CUDA call has reached the mock since its reset");
    return LK_OK;
}

lk_status lk_contract_no_leaks(const lk_mock *mock, lk_error *err)
{
    mock->check_leaks();
    const lk_mock_record record = mock->record();
    return lk_contract_no_findings(&record, err);
}

lk_status lk_contract_finding(const lk_mock_record *record, lk_finding_kind kind, const char *words,
                              lk_error *err)
{
    const lk_mock_finding *nearest = NULL;
    for (size_t i = 0; i < record->finding_count; i++) {
        const lk_mock_finding *finding = &record->findings[i];
        if (finding->kind == kind &&
            memmem(finding->message, lk_finding_length(finding->message), words, strlen(words)))
            return LK_OK;
        if (!nearest || finding->kind == kind)
            nearest = finding;
    }
    if (!nearest)
        return lk_fail(err, LK_ERR_CHECK, "expected a finding of kind %s, found none at all",
                       lk_finding_kind_name(kind));
    return lk_fail(err, LK_ERR_CHECK, "expected a finding of kind %s with \"%s\", found %s: %s",
                   lk_finding_kind_name(kind), words, lk_finding_kind_name(nearest->kind),
                   nearest->message);
}

lk_status lk_contract_no_calls(const lk_mock_record *record, lk_error *err)
{
    if (record->calls)
        return lk_fail(err, LK_ERR_CHECK, "expected no driver call, found %" PRIu64 "%s%s",
                       record->calls, record->op_count ? ", among them " : "",
                       record->op_count ? record->ops[0].call : "");
    return LK_OK;
}
