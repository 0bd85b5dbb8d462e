/* A result is kept as the JSON that it is stored as, so that none of a stored one is lost. */
#ifndef LOCKSTEP_RESULT_MODEL_H
#define LOCKSTEP_RESULT_MODEL_H

#include <lockstep/result_file.h>

#include <jansson.h>

struct lk_result {
    json_t *root;
    size_t counts[3];
    lk_status error;
};

#endif
