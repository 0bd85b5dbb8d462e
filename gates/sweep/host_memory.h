/* The sweep's ledger of host allocations, fed by the lk_sweep_host_* functions. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t requests, refused;
    size_t leaked; /* blocks still held, the earliest of which is described next */
    size_t first_leak_request, first_leak_bytes;
    bool overflowed; /* the ledger ran out of memory, so leaks may have been missed */
} lk_host_account;

bool lk_host_memory_attached(void);

/* Starts a ledger. Request `fail`, counted from 1, is refused, and with `onward` all later ones. */
void lk_host_memory_open(size_t fail, bool onward);

lk_host_account lk_host_memory_close(void);
