/* What an address lies in, and how findings speak of that. */
#pragma once

#include "ptx/execute/report.h"

/* The buffer or variable that an access is in, or was meant to be in. */
typedef struct {
    lk_ptx_space space; /* SPACE_GENERIC if there is none */
    lk_region *region;  /* global memory */
    uint32_t slot;      /* of a shared variable or a parameter; for local memory, its thread */
    int64_t offset;
    uint64_t size;
    unsigned char *data, *marks; /* of its first byte; global memory keeps its marks in its pages */
} lk_target;

static inline bool is_global_address(uint64_t address)
{
    return address < WINDOW_BASE || address >= GRID_WORKSPACE;
}

static inline bool lk_target_holds(const lk_target *at, uint64_t bytes)
{
    return (uint64_t)at->offset < at->size && bytes <= at->size - (uint64_t)at->offset;
}

/* The region that holds a global address, or else lies closest to it; or NULL. */
lk_region *lk_nearest_region(lk_attempt *attempt, uint64_t address);

lk_target lk_locate(const lk_step *step, unsigned lane, uint64_t address);

/* "offset 8 of buffer 3 (400 bytes)" */
typedef struct {
    char text[200];
} lk_target_name;
lk_target_name lk_describe_target(const lk_step *step, const lk_target *at);

static inline uint64_t lk_target_key(const lk_target *at)
{
    return at->region ? at->region->address : at->space == SPACE_SHARED ? at->slot : 0;
}

/* Accepts a NULL finding. */
void lk_point_at(lk_ptx_finding *finding, const lk_target *at);
