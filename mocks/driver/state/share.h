/* Memory that several processes map, and the order of their work on it.
 *
 * Each process lists in the shared header its accesses that it has not yet waited for. Another's
 * access races with those, unless it has followed an event that was recorded after them. */
#pragma once

#include "driver/order/history.h"
#include "driver/state/call.h"

/* Zero-initialised means not shared. */
typedef struct {
    struct lk_share_header *header;
    unsigned char *bytes;
    uint64_t size;
    int file;
} lk_share;

/* What a process passes to another. It fits the handles of the Driver API. */
typedef struct {
    char mark[8];
    uint64_t size, inode;
    int process, file, device;
} lk_share_ticket;

/* Its bytes are zeros. */
CUresult lk_share_create(uint64_t size, lk_share *out);
lk_share_ticket lk_share_ticket_of(const lk_share *share, int device);
CUresult lk_share_open(const lk_share_ticket *ticket, lk_share *out);
CUresult lk_share_open_file(int file, lk_share *out);
void lk_share_close(lk_share *share);

/* As an event: records it; and orders this process after its latest record, if it is shared. */
void lk_share_mark(const lk_share *share);
void lk_share_follow(const lk_share *share);

typedef struct {
    char who[200]; /* "kernel pack on stream 1 (operation 4)" */
    char rank[32];
    int process;
    lk_access_mode mode;
    uint64_t operation, begin, end;
} lk_shared_access;

/* Looks for another process's access that races with this one. Its `begin` is the byte. */
bool lk_share_find_race(const lk_share *share, lk_access_mode mode, const lk_byte_set *bytes,
                        lk_shared_access *out);

/* Lists the first stretches of an access, until the host has waited for `moment`. */
void lk_share_publish(const lk_share *share, const char *who, uint64_t operation, lk_moment moment,
                      lk_access_mode mode, const lk_byte_set *bytes);

/* The host has waited for something. */
void lk_shares_review(void);

/* In a forked child. */
void lk_shares_forget_process(void);
