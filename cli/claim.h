/* Exclusive hold on a file that will take a verdict. */
#pragma once

#include <lockstep/file.h>
#include <lockstep/result.h>

typedef lk_status lk_result_writer(lk_result *result, const char *path, lk_error *err);

typedef struct {
    lk_path path;
    int lock; /* -1 while it is not held, and for a stream such as /dev/stdout */
} lk_claim;

/* Whether `path` is a pipe or a device, which holds no older verdict and is written only once. */
bool lk_is_stream(const char *path);

/* Locks the file, which is created if need be. LK_ERR_STATE if another process holds it. */
lk_status lk_claim_take(lk_claim *claim, const char *path, lk_error *err);

/* Replaces the file and keeps the lock. If that fails, as on a full disk, the file is emptied. */
lk_status lk_claim_write(lk_claim *claim, lk_result_writer *write, lk_result *result,
                         lk_error *err);

void lk_claim_release(lk_claim *claim);
