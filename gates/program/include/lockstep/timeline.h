/* A stretch of a trace as a timeline of streams and buffers, for a report to draw. */
#ifndef LOCKSTEP_TIMELINE_H
#define LOCKSTEP_TIMELINE_H

#include <lockstep/mock.h>
#include <lockstep/result.h>

LK_BEGIN_API

/* Adds a "timeline" exhibit of the first process in the plain trace at `path`: the operations
 * around the first race between streams, or with the host, among the record's findings, or else the
 * first operations. Adds none if there is nothing to draw. Its keys: "streams", "buffers"  the
 * names of the lanes "ops"    for each: "number", "kind", "label", "text", "stream", "reads" and
 * "writes" "waits"  {"from", "to"}: positions in "ops" of an event's record and of a wait for it
 *   "races"  {"from", "to", "buffer", "text"}; a race with the host has one position twice */
lk_status lk_trace_timeline(const char *path, const lk_mock_record *record, lk_result *result,
                            lk_error *err);

LK_END_API
#endif
