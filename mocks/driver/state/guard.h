/* Catches host code that touches memory which it must not, by page protection.
 *
 * Device memory is never accessible. Pages of host memory are closed while work that the host has
 * not waited for uses them; the fault is then judged on the very byte. */
#pragma once

#include "driver/state/borrowed.h"
#include "driver/state/buffer.h"

/* The unfinished accesses that keep the host from writing, or from reading. */
lk_search lk_guard_obstacles(const lk_buffer *buffer, bool host_writes);

/* Learns whose the first and last page of the program's own memory are. */
void lk_guard_adopt(lk_buffer *buffer);

/* A buffer for pageable memory, which lasts while work that uses it is unfinished. */
lk_buffer *lk_guard_pageable(uint64_t address, uint64_t size);

/* Work has touched these bytes; the host has waited for some work in a lane; or the obstacles have
 * changed otherwise. */
void lk_guard_watch(lk_buffer *buffer, lk_moment moment, lk_access_mode mode,
                    const lk_byte_set *bytes);
void lk_guard_review_lane(size_t lane);
void lk_guard_review(lk_buffer *buffer);

/* Keeps the pages of its `holes` closed, whatever the host has waited for. */
void lk_guard_watch_holes(lk_buffer *buffer);

/* Work that waits behind a host function will use a range; or has done so. */
void lk_guard_reserve(lk_buffer *buffer, uint64_t address, uint64_t size);
void lk_guard_unreserve(lk_buffer *buffer);
bool lk_guard_is_reserved(const lk_buffer *buffer, uint64_t address, uint64_t size);

/* Its reservations close no page until the next host function returns. */
void lk_guard_waive(lk_buffer *buffer);
void lk_guard_end_waivers(void);

/* Opens its pages for the mock's own use, until lk_guard_settle; or until the hold ends. */
void lk_guard_lift(lk_buffer *buffer);
void lk_guard_hold(lk_buffer *buffer, bool held);

/* Opens one page, or closes it again. */
void lk_guard_open_page(const lk_buffer *buffer, uint64_t address, bool open);

/* After a finding: opens its pages until further work uses them. */
void lk_guard_give_up(lk_buffer *buffer);

/* The host is about to learn that some work is over. */
void lk_guard_check_edges(void);

/* Brings the protection up to date. Called whenever the lock is let go. */
void lk_guard_settle(void);

/* The borrowed pages that are to be closed. */
size_t lk_guard_list_borrowed(lk_page_run runs[LK_MAX_BORROWED]);

void lk_guard_forget(lk_buffer *buffer);
void lk_guard_forget_all(void);
