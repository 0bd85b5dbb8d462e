/* Reads the arrays of a .npy, .npz or raw binary file as a stream. Pickles, records and text
 * arrays are refused, and so is a file with fewer or more bytes than its shape needs. */
#ifndef LOCKSTEP_ARRAY_FILE_H
#define LOCKSTEP_ARRAY_FILE_H

#include <lockstep/array.h>

#include <stdbool.h>

LK_BEGIN_API

typedef struct {
    lk_array layout;    /* type and shape; no data */
    bool swapped;       /* stored in the other byte order than the host's */
    bool fortran_order; /* the first index is fastest; never set where both orders are the same */
} lk_stored_array;

/* Describes a raw file. `dtype` is a name such as "float32" or "double", or a code such as ">f8".
 * `shape` is like "3,64,64", "(3, 64, 64)" or "3x64x64"; NULL stands for one axis as long as the
 * file, and gives rank -1. */
lk_status lk_stored_array_parse(const char *dtype, const char *shape, bool fortran_order,
                                lk_stored_array *stored, lk_error *err);

typedef struct lk_array_file lk_array_file;

/* The kind of file is told from its first bytes; one that is neither .npy nor .npz is read as
 * `raw` says, or refused if that is NULL. `path` must outlive the handle. */
lk_status lk_array_file_open(const char *path, const lk_stored_array *raw, lk_array_file **out,
                             lk_error *err);
void lk_array_file_close(lk_array_file *file);

/* Only a .npz file is an archive. Any other holds one array, named "". */
bool lk_array_file_is_archive(const lk_array_file *file);
size_t lk_array_file_count(const lk_array_file *file);
const char *lk_array_file_name(const lk_array_file *file, size_t index);
bool lk_array_file_find(const lk_array_file *file, const char *name, size_t *index);

/* Moves to the start of an array's values. */
lk_status lk_array_file_select(lk_array_file *file, size_t index, lk_stored_array *stored,
                               lk_error *err);

/* The next `count` values, in the order stored and the host's byte order. Reading an archive
 * member's last value also checks its CRC. */
lk_status lk_array_file_read(lk_array_file *file, void *values, size_t count, lk_error *err);

/* All values of the array just selected, in C order. */
lk_status lk_array_file_load(lk_array_file *file, void *values, lk_error *err);

LK_END_API

#endif
