/* Verdicts on what a solver asked of the mock driver. They know no solver.
 *
 * Reset the mock with `record` set, set up, call forget_ops, do the step under test, and judge the
 * record. Each function returns LK_OK, or LK_ERR_CHECK with what was expected, what was found and
 * where. A record that holds nothing to judge does not pass. lockstep/assert.h has the same
 * verdicts as CMocka assertions.
 *
 * Launches are counted from 0 in the order of the record. So are a launch's pointers: its buffer
 * arguments in order, those inside structures included, scalars and null pointers left out.
 * A kernel is named as in its PTX or by its unqualified C++ name, and `*` stands for any text. */
#ifndef LOCKSTEP_CONTRACT_H
#define LOCKSTEP_CONTRACT_H

#include <lockstep/mock.h>

LK_BEGIN_API

/* ---- Looking things up ---- */

size_t lk_record_launch_count(const lk_mock_record *record);

/* NULL if there are not so many launches. */
const lk_mock_op *lk_record_launch(const lk_mock_record *record, size_t launch);

/* The buffer that a launch was given as that pointer; 0 if there is no such launch or pointer. */
unsigned lk_record_buffer(const lk_mock_record *record, size_t launch, size_t pointer);

bool lk_kernel_is(const char *ptx_name, const char *name);

/* ---- Launches ---- */

/* Exactly these kernels were launched, in this order. */
lk_status lk_contract_launch_order(const lk_mock_record *record, const char *const *kernels,
                                   size_t count, lk_error *err);

/* There was a launch, and all launches, copies and memsets went to one stream. */
lk_status lk_contract_one_stream(const lk_mock_record *record, lk_error *err);

/* The launch was given `buffer` as that pointer. lk_mock.locate finds the buffer of an address. */
lk_status lk_contract_buffer(const lk_mock_record *record, size_t launch, size_t pointer,
                             unsigned buffer, lk_error *err);

/* The same for a part of a buffer, such as a pool gives out: from `first` to the offset `last`. */
lk_status lk_contract_points_into(const lk_mock_record *record, size_t launch, size_t pointer,
                                  lk_mock_place first, uint64_t last, lk_error *err);

/* Pointers `a` and `b` of launch `first` differ, and launch `second` has them the other way round.
 * Two parts of one buffer count as different where the pointers are arguments of their own. */
lk_status lk_contract_swapped_between(const lk_mock_record *record, size_t first, size_t second,
                                      size_t a, size_t b, lk_error *err);

/* `kernel` ran at least twice, with pointers `a` and `b` swapped from each launch to the next. */
lk_status lk_contract_swapped(const lk_mock_record *record, const char *kernel, size_t a, size_t b,
                              lk_error *err);

/* The symbol was uploaded to exactly once, with these bytes. */
lk_status lk_contract_uploaded_once(const lk_mock_record *record, const char *symbol,
                                    const void *bytes, size_t size, lk_error *err);

/* The record equals a stored trace. One that cannot be read is LK_ERR_IO or LK_ERR_INPUT. */
lk_status lk_contract_trace(const lk_mock_record *record, const char *path, lk_error *err);

/* ---- Findings ---- */

/* The mock was used and has no finding but allowed ones. LK_ERR_UNAVAILABLE if it met something
 * that it does not support. */
lk_status lk_contract_no_findings(const lk_mock_record *record, lk_error *err);

/* Everything made since the reset has been released, once. Calls check_leaks, and then holds the
 * record to lk_contract_no_findings. */
lk_status lk_contract_no_leaks(const lk_mock *mock, lk_error *err);

/* For negative controls: there is a finding of this kind whose message contains `words`. */
lk_status lk_contract_finding(const lk_mock_record *record, lk_finding_kind kind, const char *words,
                              lk_error *err);

/* For refusals: no driver call at all was made since the reset. */
lk_status lk_contract_no_calls(const lk_mock_record *record, lk_error *err);

LK_END_API
#endif
