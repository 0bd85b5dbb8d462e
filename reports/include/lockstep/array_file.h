/* Reads the arrays of a NumPy, HDF5, VTK XML, CSV, text or raw binary file as a stream. NumPy's
 * pickles, records and text are refused, and so is a file with fewer or more bytes than its shape
 * needs. HDF5 files may be used by only one thread at a time. */
#ifndef LOCKSTEP_ARRAY_FILE_H
#define LOCKSTEP_ARRAY_FILE_H

#include <lockstep/array.h>

#include <stdbool.h>
#include <stdint.h>

LK_BEGIN_API

typedef struct {
    lk_array layout;    /* type and shape; no data */
    bool swapped;       /* stored in the other byte order than the host's */
    bool fortran_order; /* the first index is fastest; never set where both orders are the same */
    bool is_text;       /* each value, a uint64, stands for a text; see lk_array_file_text */
    bool describes;     /* it is about the data, as an attribute or a grid's origin is */
    bool is_structure;  /* indices or a scale, which an absolute tolerance must not excuse */
    bool has_boxes;     /* lk_array_file_read_box works */
    size_t tile[LK_MAX_RANK]; /* the shape of the chunks that it is stored in, or zeros */
    double scale,
        offset; /* netCDF's scale_factor and add_offset, or 0; the values come as stored */
} lk_stored_array;

typedef enum {
    LK_ARRAYS_RAW,
    LK_ARRAYS_NPY,
    LK_ARRAYS_NPZ,
    LK_ARRAYS_HDF5,
    LK_ARRAYS_VTK,
    LK_ARRAYS_COLUMNS
} lk_array_format;

/* A known format that is not read is an error, and so is an unknown one unless `may_be_raw`. */
lk_status lk_array_format_of(const char *path, bool may_be_raw, lk_array_format *format,
                             lk_error *err);

/* Describes a raw file. `dtype` is a name such as "float32" or "double", or a code such as ">f8".
 * `shape` is like "3,64,64", "(3, 64, 64)" or "3x64x64"; NULL stands for one axis as long as the
 * file, and gives rank -1. */
lk_status lk_stored_array_parse(const char *dtype, const char *shape, bool fortran_order,
                                lk_stored_array *stored, lk_error *err);

typedef struct lk_array_file lk_array_file;

/* The kind of file is told from its first bytes; one of no known format is read as
 * `raw` says, or refused if that is NULL. `path` must outlive the handle. */
lk_status lk_array_file_open(const char *path, const lk_stored_array *raw, lk_array_file **out,
                             lk_error *err);
void lk_array_file_close(lk_array_file *file);

lk_array_format lk_array_file_format(const lk_array_file *file);

/* Says that `file` is read in step with `twin`, and after it, so that what is stored alike in both
 * is unpacked only once. `twin` must stay open while `file` is read. */
void lk_array_file_follow(lk_array_file *file, const lk_array_file *twin);

/* A .npy or raw file is no archive: it holds one array, named "". A column is also found by a name
 * that differs in letter case, spaces, hyphens and underscores. */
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

/* The values of a box, in C order. */
lk_status lk_array_file_read_box(lk_array_file *file, const lk_box *box, void *values,
                                 lk_error *err);

/* The start of the text that a value stands for; NULL if the file has too many to remember. */
const char *lk_array_file_text(const lk_array_file *file, uint64_t value);

/* All values of the array just selected, in C order. */
lk_status lk_array_file_load(lk_array_file *file, void *values, lk_error *err);

LK_END_API

#endif
