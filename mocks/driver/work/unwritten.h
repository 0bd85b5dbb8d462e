/* Unwritten bytes on their way between the device and the host. */
#pragma once

#include "driver/work/job.h"
#include "ptx/shadow/poison.h"

/* Makes a finding of a row with unwritten bytes, unless those could be padding, or are just what
 * the host has left unset in `target`, which they have yet to overwrite. */
void lk_check_download(const lk_job *job, const lk_buffer *buffer, uint64_t offset, uint64_t size,
                       const unsigned char *target);

/* Of the `size` offsets from `offset` on, leaves in `written` those whose `bytes` have a value. */
void lk_mark_upload(lk_byte_set *written, uint64_t offset, const unsigned char *bytes,
                    uint64_t size);

/* A copy or a memset has written so many bytes in a row, which bounds their alignment. */
void lk_note_stretch(lk_region *region, uint64_t size);

/* Adds the unwritten bytes from `offset` on, unless they could be padding or members of structures
 * that a program has no use for. */
void lk_find_missing_results(const lk_region *region, uint64_t offset, lk_byte_set *holes);
