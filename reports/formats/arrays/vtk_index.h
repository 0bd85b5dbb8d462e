/* Lists the arrays of a VTK XML file, and of the files that it joins, without reading them. */
#pragma once

#include "array_reader.h"
#include "vtk_stream.h"

enum { VTK_MOST_GIVEN = 9 };

typedef struct {
    lk_stored_array stored; /* complete if the values are given */
    size_t source;          /* the position of its file among `sources` */
    vtk_encoding encoding;
    bool appended, widened; /* the latter: stored as any integer, and read as int64 */
    uint64_t offset;        /* of its data in the file, or in the appended data */
    size_t words;           /* of ASCII data */
    size_t components;
    size_t tuples;   /* SIZE_MAX if the file does not say */
    size_t sides[3]; /* of a structured grid, x first; else 0 */
    bool is_given;   /* in an XML attribute */
    double given[VTK_MOST_GIVEN];
} vtk_entry;

typedef struct {
    char *path;
    vtk_packing packing;
    vtk_encoding appended_encoding;
    uint64_t appended_at; /* 0 if there is no appended data */
} vtk_source;

typedef struct {
    vtk_entry *entries; /* one for each name of the file */
    size_t count;
    vtk_source *sources;
    size_t source_count;
} vtk_index;

/* Release with lk_vtk_index_free, after a failure too. */
lk_status lk_vtk_index(lk_array_file *file, vtk_index *index, lk_error *err);
void lk_vtk_index_free(vtk_index *index);
