/* What array_file.c asks of the reader of each format, and what it offers in return. */
#pragma once

#include <lockstep/array_file.h>

#include <internal/list.h>
#include <internal/table.h>

/* Messages name the file only in `open`. A reader has `read`, or else `read_box`. */
typedef struct {
    lk_status (*open)(lk_array_file *file, lk_error *err);   /* sets `state`, and adds the names */
    lk_status (*select)(lk_array_file *file, lk_error *err); /* fills `stored` for `selected` */
    lk_status (*read)(lk_array_file *file, void *values, size_t count, lk_error *err);
    lk_status (*read_box)(lk_array_file *file, const lk_box *box, void *values, lk_error *err);
    void (*close)(void *state);
} lk_array_reader;

extern const lk_array_reader lk_numpy_reader, lk_hdf5_reader, lk_vtk_reader, lk_columns_reader;

struct lk_array_file {
    const char *path;
    lk_array_format format;
    const lk_array_reader *reader;
    void *state;
    const char **names;
    size_t count;
    lk_table indices, loose_indices, texts;
    size_t selected, position; /* the latter counts the values that have been read */
    lk_stored_array stored;
    const lk_array_file *twin;
};

/* Appends a name; one that is taken gets " (2)" and so on. */
lk_status lk_array_file_add(lk_array_file *file, const char *name, lk_error *err);

/* The value that stands for a text in an array; never 0. */
uint64_t lk_array_file_intern(lk_array_file *file, const char *text, size_t length);

/* Copies `box` out of `whole`, a C-order array of that shape. */
void lk_box_copy(void *values, const lk_box *box, const void *whole, const size_t *shape, int rank,
                 size_t value_bytes);
