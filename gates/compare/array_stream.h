/* Feeds a comparison from two files, in constant memory. */
#pragma once

#include "comparison.h"

#include <lockstep/array_file.h>

typedef struct {
    lk_array_file *file;
    lk_stored_array stored; /* of the array that is selected in it */
} lk_selected_array;

/* The arrays have one type and shape. If only one is in Fortran order, it is loaded whole. */
lk_status lk_stream_arrays(const lk_selected_array *got, const lk_selected_array *want,
                           lk_comparison *comparison, lk_error *err);
