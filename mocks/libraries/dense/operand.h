/* Which elements of an operand a routine uses, and the way to them on the host. */
#pragma once

#include "libraries/dense/routine.h"

/* A use, for one request. A vector is one row. */
typedef struct {
    const lk_use *use;
    lk_operand *operand;
    int64_t rows, columns, ld;
    int64_t below, above; /* how many diagonals are used on each side of the main one */
    bool skips_diagonal;
    int stored, computed; /* types */
    unsigned access;      /* of LK_READ and LK_WRITE */
    void *home, *staged;  /* on the host; they differ if the types do */
} lk_view;

lk_view lk_view_of(lk_request *request, const lk_use *use);

/* The least leading dimension, or 0 if the shape has none. */
int64_t lk_view_least_ld(const lk_view *view);

/* Elements from the first to the last, with the gaps. */
int64_t lk_view_extent(const lk_view *view);

/* Touches the operand at `address` as `access` says, and sets `staged`. */
void lk_view_open(lk_task *task, lk_view *view, void *address);

/* Stores what was computed in another type. */
void lk_view_close(const lk_view *view);
