/* Output files that are never seen half-written, and the paths of Lockstep's own files. */
#ifndef LOCKSTEP_FILE_H
#define LOCKSTEP_FILE_H

#include <lockstep/status.h>
#include <stdio.h>

LK_BEGIN_API

typedef struct {
    char text[4096];
} lk_path;

/* Formats a path; one that does not fit is an error. */
lk_status lk_path_format(lk_path *path, lk_error *err, const char *format, ...) LK_PRINTF(3, 4);

/* The path of `relative`, such as "share/lockstep/fixtures/cases", in the installation or build
 * tree that this code runs from. $LOCKSTEP_PREFIX, if set, names that tree. */
lk_status lk_path_installed(lk_path *path, const char *relative, lk_error *err);

/* Creates a folder and its parents, where they are missing. */
lk_status lk_folder_create(const char *path, lk_error *err);

/* A file that is being written under a temporary name. A path that exists and is no regular file,
 * such as /dev/stdout, is written directly. */
typedef struct {
    FILE *stream;
    lk_path path, temporary;
} lk_output;

lk_status lk_output_open(lk_output *output, const char *path, lk_error *err);

/* Closes the file and gives it its name. If any write to the stream failed, that is reported here,
 * the temporary file is removed and an older file of that name stays as it was. */
lk_status lk_output_commit(lk_output *output, lk_error *err);

/* Closes and removes the temporary file. Accepts an output that is already closed. */
void lk_output_discard(lk_output *output);

/* Open, write and commit in one. */
lk_status lk_file_write(const char *path, const void *bytes, size_t count, lk_error *err);

/* Flushes standard output; LK_ERR_IO if anything that was printed there has been lost. */
lk_status lk_stdout_flush(lk_error *err);

LK_END_API
#endif
