/* A process's side of the pipes in trace/value_messages.h. */
#pragma once

#include "trace/values.h"

#include <internal/table.h>

/* Zeroed means that nobody asks. */
typedef struct {
    bool listens;
    int asked, told;
    lk_value_request next;
    size_t stores_told;
    lk_table addresses; /* of the buffers seen so far, by name */
} lk_value_answers;

/* Waits for the first request, if there are pipes. */
void lk_value_answers_open(lk_value_answers *answers, const char *folder, const char *key);
void lk_value_answers_close(lk_value_answers *answers);

void lk_value_answers_learn(lk_value_answers *answers, const lk_value_buffer *buffer);

/* Answers all requests for this event, and waits for one about a later event. */
void lk_value_answers_give(lk_value_answers *answers, const lk_value_source *source,
                           uint64_t event);
