/* A result is kept as the JSON that it is stored as, so that none of a stored one is lost. */
#pragma once

#include <lockstep/result_file.h>

#include <jansson.h>

struct lk_result {
    json_t *root;
    size_t counts[3];
    lk_status error;
};

/* An integer if the value is whole; NULL if it is not finite. */
json_t *lk_result_number(double value);
