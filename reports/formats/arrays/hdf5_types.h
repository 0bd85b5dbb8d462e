/* HDF5's types as Lockstep's. A record is read one member at a time. */
#pragma once

#include "array_reader.h"
#include "hdf5_library.h"

enum { H5_MOST_NESTING = 16 };

/* The way from a dataset's type down to one member, by position. */
typedef struct {
    unsigned members[H5_MOST_NESTING];
    size_t depth;
} h5_route;

typedef enum { H5_NUMBERS, H5_BYTES, H5_PADDED, H5_SPACED, H5_POINTER, H5_COUNTED } h5_form;

typedef struct {
    h5_id type; /* in memory */
    size_t bytes;
    h5_form form;
    size_t item_bytes; /* of H5_COUNTED */
    bool as_stored;    /* it takes no conversion */
} h5_element;

/* Whether `type` has members that are arrays of their own. A complex number has not. */
bool lk_hdf5_is_record(h5_id type);

/* LK_DTYPE_COUNT if there is none with the same bits. */
lk_dtype lk_hdf5_dtype(h5_id type, bool *swapped);

/* Sets the type, the byte order and whether it is text, and appends any axes of the element itself.
 * LK_ERR_UNAVAILABLE for what cannot be compared. The caller releases `element->type`. */
lk_status lk_hdf5_element(h5_id type, const h5_route *route, h5_element *element,
                          lk_stored_array *stored, lk_error *err);

/* Turns `count` elements that are no numbers into the values of texts, and frees what they own. */
void lk_hdf5_intern(lk_array_file *file, const h5_element *element, const char *elements,
                    size_t count, uint64_t *values);
