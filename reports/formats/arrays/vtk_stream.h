/* The bytes of a VTK XML file through a buffer, and an array's data out of them: as words, or as
 * bytes that may be in base64 and in compressed blocks. */
#pragma once

#include <lockstep/status.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { VTK_ASCII, VTK_RAW, VTK_BASE64 } vtk_encoding;
typedef enum { VTK_PLAIN, VTK_ZLIB, VTK_LZ4, VTK_LZMA } vtk_compressor;

typedef struct {
    vtk_compressor compressor;
    bool wide_headers, swapped;
} vtk_packing;

typedef struct {
    int descriptor;
    uint64_t file_bytes, offset; /* the latter is that of `end` */
    unsigned char *at, *end, buffer[64 << 10];
    /* Of the array that is being read: */
    vtk_encoding encoding;
    vtk_compressor compressor;
    unsigned char spare[3]; /* decoded from base64, and not yet taken */
    size_t spare_at, spare_end;
    uint64_t *sizes; /* of the blocks as stored */
    size_t blocks, next_block;
    uint64_t block_bytes, last_bytes;
    unsigned char *packed, *block;
    size_t packed_capacity, block_capacity, block_at, block_end;
    struct libdeflate_decompressor *inflater;
} vtk_stream;

lk_status lk_vtk_stream_open(const char *path, vtk_stream **out, lk_error *err);
void lk_vtk_stream_close(vtk_stream *stream);

/* Whether there is a byte at `at`, after reading more if need be. */
bool lk_vtk_stream_fill(vtk_stream *stream);

static inline uint64_t lk_vtk_stream_position(const vtk_stream *stream)
{
    return stream->offset - (uint64_t)(stream->end - stream->at);
}

/* Moves to an array's data. Unless it is ASCII, reads its header and gives its length in bytes. */
lk_status lk_vtk_stream_begin(vtk_stream *stream, uint64_t offset, vtk_encoding encoding,
                              vtk_packing packing, uint64_t *bytes, lk_error *err);
lk_status lk_vtk_stream_read(vtk_stream *stream, void *bytes, size_t count, lk_error *err);

/* The next word of ASCII data, cut to fit. */
void lk_vtk_stream_word(vtk_stream *stream, char *word, size_t size);
