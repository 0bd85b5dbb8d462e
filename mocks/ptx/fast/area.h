/* The buffers and shared variables that a runner has touched, and the ways to them. */
#pragma once

#include "ptx/fast/thread_set.h"

enum { OPEN_BOXES = 8, BOX_AXES = AXES + 1 };

/* How bytes of a buffer were used. Each way has a set. */
typedef enum {
    USE_READ,
    USE_WRITE,  /* by one thread, or by one block in an order that its cells show */
    USE_UPDATE, /* read and then so written */
    USE_REREAD, /* so written and then read */
    USE_ALIKE,  /* written with one constant, by any number of threads */
    USE_ATOMIC,
    USE_GUESS,
    USE_FLAG_READ,
    USE_FLAG_WRITE,
    /* These say more about bytes that are in a set above. */
    USE_OWN_ATOMIC, /* written, and then updated atomically, by one block */
    USE_SIGNAL,
    USE_POLL,
    USE_PLAIN_STORE, /* and no volatile one, under LESSON_VOLATILE_FLAGS */
    USE_FILL,        /* written with a value, under LESSON_UNWRITTEN */
    USE_EMPTY,       /* and with none */
    USE_EARLIER,     /* changed before a grid's barrier, and no longer in the sets above */
    USES
} lk_use;

/* Bytes at `offset`, repeated along strides that ascend. Unused counts are 1. */
typedef struct {
    uint64_t offset, bytes;
    uint64_t stride[BOX_AXES], count[BOX_AXES];
    lk_use use;
} lk_box;

/* How a number changes from group to group, as the index of a rule of the runner's tape; 0 if it
 * does not. It means nothing without a tape. */
typedef uint8_t lk_drift;

/* Where each active thread goes in an area: linearly, or by a list. In a list, the idle lanes of
 * occupied warps have offsets that can be read. */
typedef struct {
    uint64_t offset; /* of thread 0, or what the list is counted from */
    int64_t slope[AXES];
    const uint32_t *list;
    uint32_t size;
    lk_drift drift;
} lk_pattern;

/* Whether a byte of shared memory is unwritten. */
enum { MARK_WRITTEN, MARK_PERHAPS, MARK_COPIED };

typedef struct lk_area {
    struct lk_area *next;
    uint64_t address, size;
    unsigned char *data;
    lk_region *region;
    bool may_read, may_write; /* as far as can be told beforehand */
    bool announced[2];

    /* A shared variable, of which each layer has its own. */
    uint32_t slot, layer_bytes, unchecked_bytes;
    uint32_t words, undefined_words;
    uint64_t *defined;          /* a bit for each byte that was written before the last barrier */
    unsigned kinds;             /* of the accesses logged since, as AHEAD_READ and so on */
    unsigned char *marks;       /* for each byte, with LESSON_UNWRITTEN */
    uint16_t *owners;           /* of each four bytes since the last barrier, */
    unsigned char *owned_lines; /* and whether each 64 have any */
    bool *in_flight;            /* for each four bytes; or NULL */

    /* A buffer. What follows the last ticket goes to its twin, which is `late`. */
    struct lk_area *twin;
    bool is_late, is_absorbed, has_holes;
    bool is_unsealed; /* a block wrote it after its ticket */
    bool released[2]; /* to the device, and to the system */
    /* The last tape on which it was logged. Cells judge only the recorded group, so all those
     * accesses drift alike. */
    const struct lk_tape *logged_on;
    lk_drift logged_drift;
    uint64_t swapped_in;     /* the group of its last compare-and-swap, plus one */
    uint64_t constant;       /* of USE_ALIKE, */
    uint32_t constant_bytes; /* or 0 */
    lk_scope atomic_scope;
    lk_byte_set sets[USES];
    lk_byte_set saved; /* pages, by number */
    uint64_t saved_pages;
    struct lk_map *maps[2]; /* for what is read, and updated atomically, in no order */
    uint64_t scattered[2];  /* such accesses so far */
    uint64_t prefetched;    /* the last offset that was foreseen */
    unsigned panel_count;
    unsigned box_count, next_box;
    lk_box boxes[OPEN_BOXES]; /* not yet in the sets, since they may grow */
} lk_area;

/* Where each warp's lanes start, in memory with these slopes. */
typedef struct {
    int64_t slope[AXES];
    int32_t at[DISTANCES];
    bool is_in_line;
} lk_view;

/* One linear pattern, which has moved on `times` by the same `step`, and is not yet marked. */
typedef struct {
    lk_area *area; /* NULL if there is none */
    lk_use use;
    lk_pattern pattern;
    uint64_t active_id, last, step, times;
    uint16_t first[AXES], count[AXES];
} lk_streak;

/* What an instruction that accesses memory did last. */
typedef struct {
    lk_area *area;
    const lk_view *view;
    lk_streak streak;
    uint64_t last_offset;
    uint64_t logged_in, logged_for; /* the log's stretch, and the active threads' id */
    size_t logged_at;
} lk_access_site;

/* An access by the active threads, which lies within its area from `low` to `high`. */
typedef struct {
    const lk_op *op;
    lk_access_site *site;
    lk_area *area;
    lk_pattern pattern;
    uint64_t low, high;
    const lk_pattern *as_line; /* the same as a list, whose box would leave the area; or NULL */
    unsigned char *map;        /* in which a load is marked as it is made; or NULL */
} lk_touch;
