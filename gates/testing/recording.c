#include <lockstep/testing.h>

#include "launched.h"
#include "renumber.h"

#include <lockstep/contract.h>
#include <lockstep/trace.h>

#include <stdlib.h>

struct lk_recording {
    const lk_sections *sections;
    lk_section *section;
    lk_mock_record view;
};

lk_status lk_recording_start(bool keeps_ops, const char *fail, lk_recording **out, lk_error *err)
{
    *out = NULL;
    const lk_launched *run = lk_launched_mock();
    if (!run)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "this needs the mock: run it under lockstep mock");
    lk_recording *recording = calloc(1, sizeof *recording);
    if (!recording)
        return lk_fail(err, LK_ERR_MEMORY, "no memory for a recording");
    recording->sections = run->sections;
    const lk_status status = run->sections->open(
        &(lk_mock_options){.record = keeps_ops, .fail = fail}, &recording->section, err);
    if (status == LK_OK)
        *out = recording;
    else
        free(recording);
    return status;
}

void lk_recording_stop(lk_recording *recording)
{
    recording->sections->close(recording->section);
}

void lk_recording_free(lk_recording *recording)
{
    if (recording)
        recording->sections->release(recording->section);
    free(recording);
}

const lk_mock_record *lk_recording_view(lk_recording *recording)
{
    recording->view = recording->sections->record(recording->section);
    return &recording->view;
}

void lk_recording_forget(lk_recording *recording)
{
    recording->sections->forget_ops(recording->section);
}

bool lk_recording_has_injected(lk_recording *recording)
{
    return lk_recording_view(recording)->injected > 0;
}

lk_status lk_recording_no_leaks(lk_recording *recording, lk_error *err)
{
    recording->sections->check_leaks(recording->section);
    return lk_contract_no_findings(lk_recording_view(recording), err);
}

lk_status lk_recording_points_into(lk_recording *recording, size_t launch, size_t pointer,
                                   uint64_t first, uint64_t last, lk_error *err)
{
    const lk_mock_place start = lk_launched_mock()->mock->locate(first);
    return lk_contract_points_into(lk_recording_view(recording), launch, pointer, start,
                                   start.offset + (last - first), err);
}

static lk_status with_trace(lk_status (*use)(const lk_mock_record *, const char *, lk_error *),
                            lk_recording *recording, const char *path, lk_error *err)
{
    const lk_mock_record trace = lk_renumbered(lk_recording_view(recording));
    const lk_status status = use(&trace, path, err);
    lk_renumbered_free(&trace);
    return status;
}

lk_status lk_recording_save(lk_recording *recording, const char *path, lk_error *err)
{
    return with_trace(lk_trace_write, recording, path, err);
}

lk_status lk_recording_matches(lk_recording *recording, const char *path, lk_error *err)
{
    return with_trace(lk_contract_trace, recording, path, err);
}

void lk_recordings_pause(bool paused)
{
    const lk_launched *run = lk_launched_mock();
    if (run)
        run->sections->pause(paused);
}

unsigned lk_recordings_buffer_at(uint64_t address)
{
    const lk_launched *run = lk_launched_mock();
    return run ? run->mock->locate(address).buffer : 0;
}
