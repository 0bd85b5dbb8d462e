/* The launches and downloads of one process, with a checksum of each of their outputs. */
#pragma once

#include "control/containers.h"
#include "trace/value_messages.h"

#include <lockstep/status.h>

/* Numbers for the names of kernels and buffers, which both runs share. */
typedef struct {
    lk_table numbers;
    LK_LIST(const char *) texts;
} lk_names;

size_t lk_names_number(lk_names *names, const char *text);
void lk_names_free(lk_names *names);

typedef struct {
    size_t buffer;
    uint64_t buffer_size, begin, end; /* `end` is 0 if a joint output has taken its place */
    uint64_t sum, event;
    bool host_visible;
    lk_dtype type;
} lk_step_output;

typedef struct {
    bool is_download, is_transfer;
    size_t name; /* of its kernel or transfer; for a download, its size in words */
    uint64_t operation, event;
    uint64_t launch; /* its number, or that of the launch before it */
    size_t first_output, output_count;
} lk_history_step;

typedef LK_LIST(lk_history_step) lk_history_steps;

/* Steps are in the order of their calls. Zeroed means empty. */
typedef struct {
    lk_history_steps steps;
    lk_history_steps transfers; /* see LK_EVENT_TRANSFER; they have no partners */
    LK_LIST(lk_step_output) outputs;
    uint64_t launches;
    uint64_t shape, digest; /* checksums of the steps' names; and of their values too */
} lk_value_history;

#define LK_EACH_OUTPUT(each, history, step)                                                        \
    for (lk_step_output * (each) = (history)->outputs.items + (step)->first_output;                \
         (each) < (history)->outputs.items + (step)->first_output + (step)->output_count;          \
         (each)++)                                                                                 \
        if ((each)->end)

lk_status lk_value_history_read(const char *folder, const char *key, lk_names *names,
                                lk_value_history *out, lk_error *err);
void lk_value_history_free(lk_value_history *history);
