#include "vtk_stream.h"

#include <internal/list.h>

#include <byteswap.h>
#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <lz4.h>
#include <lzma.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_BLOCK_BYTES = 1 << 30 };

lk_status lk_vtk_stream_open(const char *path, vtk_stream **out, lk_error *err)
{
    *out = NULL;
    struct stat about;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return lk_fail(err, LK_ERR_IO, "cannot open %s: %s", path, strerror(errno));
    vtk_stream *s = fstat(descriptor, &about) == 0 ? calloc(1, sizeof *s) : NULL;
    if (!s) {
        close(descriptor);
        return lk_fail(err, LK_ERR_MEMORY, "no memory to read %s", path);
    }
    s->descriptor = descriptor;
    s->file_bytes = (uint64_t)about.st_size;
    s->at = s->end = s->buffer;
    *out = s;
    return LK_OK;
}

void lk_vtk_stream_close(vtk_stream *s)
{
    if (!s)
        return;
    close(s->descriptor);
    libdeflate_free_decompressor(s->inflater);
    free(s->sizes);
    free(s->packed);
    free(s->block);
    free(s);
}

static size_t read_on(vtk_stream *s, void *bytes, size_t count)
{
    const ssize_t got = pread(s->descriptor, bytes, count, (off_t)s->offset);
    s->offset += got > 0 ? (uint64_t)got : 0;
    return got > 0 ? (size_t)got : 0;
}

bool lk_vtk_stream_fill(vtk_stream *s)
{
    if (s->at == s->end) {
        s->at = s->buffer;
        s->end = s->buffer + read_on(s, s->buffer, sizeof s->buffer);
    }
    return s->at < s->end;
}

static bool read_raw(vtk_stream *s, unsigned char *bytes, size_t count)
{
    for (size_t got = 1; count > 0; bytes += got, count -= got) {
        if (s->at == s->end && count >= sizeof s->buffer / 4) {
            got = read_on(s, bytes, count);
        } else {
            got = lk_vtk_stream_fill(s) ? (size_t)(s->end - s->at) : 0;
            got = got < count ? got : count;
            memcpy(bytes, s->at, got);
            s->at += got;
        }
        if (got == 0)
            return false;
    }
    return true;
}

/* Each digit's value plus one, so that 0 is what is no digit. */
#define FOUR(c, v) [c] = (v) + 1, [(c) + 1] = (v) + 2, [(c) + 2] = (v) + 3, [(c) + 3] = (v) + 4
#define TEN(c, v) FOUR(c, v), FOUR((c) + 4, (v) + 4), [(c) + 8] = (v) + 9, [(c) + 9] = (v) + 10
#define LETTERS(c, v)                                                                              \
    TEN(c, v), TEN((c) + 10, (v) + 10), FOUR((c) + 20, (v) + 20), [(c) + 24] = (v) + 25,           \
                                                                         [(c) + 25] = (v) + 26
static const unsigned char digits[256] = {LETTERS('A', 0), LETTERS('a', 26), TEN('0', 52),
                                          ['+'] = 63, ['/'] = 64};

/* Writers pad the header apart from the data or not, so padding may come after any group. */
static bool decode_group(vtk_stream *s)
{
    uint32_t bits = 0;
    size_t seen = 0, padding = 0;
    while (seen < 4) {
        if (!lk_vtk_stream_fill(s))
            return false;
        const unsigned char c = *s->at++;
        if (c <= ' ')
            continue;
        if (c == '=' ? seen < 2 : !digits[c] || padding)
            return false;
        padding += c == '=';
        bits = bits << 6 | (c == '=' ? 0 : digits[c] - 1U);
        seen++;
    }
    for (size_t i = 0; i < 3; i++)
        s->spare[i] = (unsigned char)(bits >> (16 - 8 * i));
    s->spare_at = 0;
    s->spare_end = 3 - padding;
    return true;
}

static bool read_base64(vtk_stream *s, unsigned char *bytes, size_t count)
{
    const unsigned char *const end = bytes + count;
    while (bytes < end) {
        if (s->spare_at < s->spare_end) {
            *bytes++ = s->spare[s->spare_at++];
            continue;
        }
        unsigned char *at = s->at;
        for (const unsigned char *stop = s->end; end - bytes >= 4 && stop - at >= 4;
             at += 4, bytes += 3) {
            const uint32_t bits = (digits[at[0]] - 1U) << 18 | (digits[at[1]] - 1U) << 12 |
                                  (digits[at[2]] - 1U) << 6 | (digits[at[3]] - 1U);
            if (bits >> 24)
                break;
            const uint32_t stored = htobe32(bits << 8);
            memcpy(bytes, &stored, sizeof stored);
        }
        s->at = at;
        if (bytes < end && !decode_group(s))
            return false;
    }
    return true;
}

static lk_status read_encoded(vtk_stream *s, void *bytes, size_t count, lk_error *err)
{
    if (s->encoding == VTK_RAW ? read_raw(s, bytes, count) : read_base64(s, bytes, count))
        return LK_OK;
    return lk_fail(err, LK_ERR_INPUT, "its data is truncated or corrupt at byte %ju",
                   (uintmax_t)lk_vtk_stream_position(s));
}

static lk_status read_size(vtk_stream *s, vtk_packing packing, uint64_t *size, lk_error *err)
{
    uint32_t narrow = 0;
    LK_TRY(read_encoded(s, packing.wide_headers ? (void *)size : &narrow,
                        packing.wide_headers ? 8 : 4, err));
    if (!packing.wide_headers)
        *size = packing.swapped ? bswap_32(narrow) : narrow;
    else if (packing.swapped)
        *size = bswap_64(*size);
    return LK_OK;
}

lk_status lk_vtk_stream_begin(vtk_stream *s, uint64_t offset, vtk_encoding encoding,
                              vtk_packing packing, uint64_t *bytes, lk_error *err)
{
    s->offset = offset;
    s->at = s->end = s->buffer;
    s->encoding = encoding;
    s->compressor = packing.compressor;
    s->spare_at = s->spare_end = s->block_at = s->block_end = s->next_block = s->blocks = 0;
    if (encoding == VTK_ASCII)
        return LK_OK;
    LK_TRY(read_size(s, packing, bytes, err));
    if (s->compressor == VTK_PLAIN)
        return LK_OK;
    const uint64_t blocks = *bytes;
    LK_TRY(read_size(s, packing, &s->block_bytes, err));
    LK_TRY(read_size(s, packing, &s->last_bytes, err));
    s->last_bytes = s->last_bytes ?: s->block_bytes;
    if (blocks > s->file_bytes / 4 || s->block_bytes > MOST_BLOCK_BYTES ||
        s->last_bytes > s->block_bytes)
        return lk_fail(err, LK_ERR_INPUT, "its header is corrupt, or has blocks past %d MiB",
                       MOST_BLOCK_BYTES >> 20);
    free(s->sizes);
    s->sizes = calloc(blocks + 1, sizeof *s->sizes);
    if (!s->sizes)
        return lk_fail(err, LK_ERR_MEMORY, "no memory for its header");
    for (s->blocks = 0; s->blocks < blocks; s->blocks++)
        LK_TRY(read_size(s, packing, &s->sizes[s->blocks], err));
    *bytes = blocks ? (blocks - 1) * s->block_bytes + s->last_bytes : 0;
    return LK_OK;
}

static bool unpack(vtk_stream *s, size_t packed, unsigned char *block, size_t bytes)
{
    if (s->compressor == VTK_LZ4)
        return LZ4_decompress_safe((const char *)s->packed, (char *)block, (int)packed,
                                   (int)bytes) == (int)bytes;
    size_t made = 0;
    if (s->compressor == VTK_LZMA)
        return lzma_stream_buffer_decode(&(uint64_t){MOST_BLOCK_BYTES}, 0, NULL, s->packed,
                                         &(size_t){0}, packed, block, &made, bytes) == LZMA_OK &&
               made == bytes;
    s->inflater = s->inflater ?: libdeflate_alloc_decompressor();
    return s->inflater && libdeflate_zlib_decompress(s->inflater, s->packed, packed, block, bytes,
                                                     NULL) == LIBDEFLATE_SUCCESS;
}

static lk_status next_block(vtk_stream *s, lk_error *err)
{
    const uint64_t packed = s->next_block < s->blocks ? s->sizes[s->next_block] : 0;
    const size_t bytes = ++s->next_block == s->blocks ? s->last_bytes : s->block_bytes;
    if (packed > 0 && packed <= s->file_bytes && packed <= INT32_MAX && bytes > 0) {
        if (!LK_RESERVE(s->packed, s->packed_capacity, packed) ||
            !LK_RESERVE(s->block, s->block_capacity, bytes))
            return lk_fail(err, LK_ERR_MEMORY, "no memory for a block of %zu bytes", bytes);
        LK_TRY(read_encoded(s, s->packed, packed, err));
        s->block_at = 0;
        s->block_end = bytes;
        if (unpack(s, packed, s->block, bytes))
            return LK_OK;
    }
    return lk_fail(err, LK_ERR_INPUT, "its compressed block %zu is corrupt", s->next_block);
}

lk_status lk_vtk_stream_read(vtk_stream *s, void *bytes, size_t count, lk_error *err)
{
    if (s->compressor == VTK_PLAIN)
        return read_encoded(s, bytes, count, err);
    for (size_t done = 0; done < count;) {
        if (s->block_at == s->block_end)
            LK_TRY(next_block(s, err));
        const size_t left = s->block_end - s->block_at;
        const size_t taken = left < count - done ? left : count - done;
        memcpy((char *)bytes + done, s->block + s->block_at, taken);
        s->block_at += taken;
        done += taken;
    }
    return LK_OK;
}

void lk_vtk_stream_word(vtk_stream *s, char *word, size_t size)
{
    size_t length = 0;
    for (; (s->at < s->end || lk_vtk_stream_fill(s)) && *s->at != '<'; s->at++) {
        if (*s->at <= ' ' && length)
            break;
        if (*s->at > ' ' && length + 1 < size)
            word[length++] = (char)*s->at;
    }
    word[length] = '\0';
}
