/* For a test framework whose tests run under `lockstep mock`: names the tests, collects the
 * findings of each, and records parts of them. The pytest plugin and lockstep/gtest.hpp are built
 * on it.
 *
 * Use it from one thread at a time. */
#ifndef LOCKSTEP_TESTING_H
#define LOCKSTEP_TESTING_H

#include <lockstep/sweep.h>

LK_BEGIN_API

/* Whether `lockstep mock` has started this process, or one before it. If not, the lk_test functions
 * do nothing, and no recording can be made. */
bool lk_test_is_on_mock(void);

/* From now on, findings of this process and of the children that it starts bear this name. */
void lk_test_begin(const char *name);

/* The running test accepts its findings of this kind whose message holds `pattern`, in which `*`
 * stands for any text: those made so far, and those to come, such as a leak. */
lk_status lk_test_accept(const char *kind, const char *pattern, lk_error *err);

/* Looks at what the running test has caused since the last call: LK_ERR_UNAVAILABLE if the mock
 * could not follow it, and else LK_ERR_CHECK for findings that are not accepted. `*complaint` tells
 * of each, with its place, and lasts until the next call. It also clears a kernel's fault, which
 * would fail every later test. */
lk_status lk_test_check(const char **complaint);

/* Accepts the findings that the last check complained of, as for a test that is meant to fail. */
lk_status lk_test_excuse(lk_error *err);

/* Waits for the work that the test has left, which would otherwise race with the next one's. */
void lk_test_end(void);

/* lk_contract_finding. The findings that meet it are then accepted by their test. */
lk_status lk_test_expect_finding(const lk_mock_record *record, lk_finding_kind kind,
                                 const char *words, lk_error *err);

/* lk_sweep_run, which under `lockstep mock` leaves no setting behind for the tests to come. */
lk_status lk_test_sweep(const lk_mock *mock, const lk_sweep *sweep, lk_sweep_totals *totals,
                        lk_error *err);

/* ---- Recordings. They may overlap, and each lasts until it is freed. ---- */

typedef struct lk_recording lk_recording;

/* `fail` is NULL, or as in lk_mock_options, counted from here. Without `keeps_ops` the record has
 * only counts and findings. */
lk_status lk_recording_start(bool keeps_ops, const char *fail, lk_recording **out, lk_error *err);
void lk_recording_stop(lk_recording *recording);
void lk_recording_free(lk_recording *recording);

/* For lockstep/contract.h. Valid until the next CUDA call, or the next call of these. */
const lk_mock_record *lk_recording_view(lk_recording *recording);

/* Drops the operations so far. */
void lk_recording_forget(lk_recording *recording);

/* Whether a call was made to fail. */
bool lk_recording_has_injected(lk_recording *recording);

/* What was made while it ran has been released by now, and it has no finding. */
lk_status lk_recording_no_leaks(lk_recording *recording, lk_error *err);

/* lk_contract_points_into, for two addresses in a living buffer. */
lk_status lk_recording_points_into(lk_recording *recording, size_t launch, size_t pointer,
                                   uint64_t first, uint64_t last, lk_error *err);

/* Stores its trace, or holds it to a stored one. Buffers, streams, events and graphs are numbered
 * from 1 in the order of their creation, so that other tests make no difference. */
lk_status lk_recording_save(lk_recording *recording, const char *path, lk_error *err);
lk_status lk_recording_matches(lk_recording *recording, const char *path, lk_error *err);

/* While paused, no recording sees a call or fails one. Pauses nest. Off the mock it does nothing.
 */
void lk_recordings_pause(bool paused);

/* The buffer that holds a device address; 0 if none does. */
unsigned lk_recordings_buffer_at(uint64_t address);

LK_END_API

#endif
