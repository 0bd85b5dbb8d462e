#include "line_reader.h"

#include <errno.h>
#include <internal/list.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 128 << 10 };

/* Moves the unread bytes to the front, and reads more behind them. */
static lk_status refill(lk_line_reader *reader, lk_error *err)
{
    const size_t kept = (size_t)(reader->end - reader->at);
    if (kept >= LK_LINE_MAX_BYTES)
        return lk_fail(err, LK_ERR_INPUT, "%s, line %zu: a line may hold at most %d MiB",
                       reader->path, reader->number + 1, LK_LINE_MAX_BYTES >> 20);
    memmove(reader->buffer, reader->at, kept);
    if (!LK_RESERVE(reader->buffer, reader->capacity, kept + 1))
        return lk_fail(err, LK_ERR_MEMORY, "no memory for a line of %s", reader->path);
    const size_t room = reader->capacity - kept;
    const size_t got = gzfread(reader->buffer + kept, 1, room, reader->file);
    reader->at = reader->buffer;
    reader->end = reader->buffer + kept + got;
    reader->feed = NULL;
    reader->drained = got < room;

    int code = Z_OK;
    (void)gzerror(reader->file, &code);
    if (code == Z_ERRNO)
        return lk_fail(err, LK_ERR_IO, "cannot read %s: %s", reader->path, strerror(errno));
    if (code != Z_OK)
        return lk_fail(err, LK_ERR_INPUT, "cannot read %s: its gzip data is truncated or corrupt",
                       reader->path);
    if (memchr(reader->buffer + kept, '\0', got))
        return lk_fail(err, LK_ERR_INPUT,
                       "%s has NUL bytes: it is binary, UTF-16 or corrupt; save text as UTF-8",
                       reader->path);
    return LK_OK;
}

lk_status lk_line_reader_open(lk_line_reader *reader, const char *path, lk_error *err)
{
    *reader = (lk_line_reader){.path = path, .capacity = FIRST_CAPACITY};
    reader->file = gzopen(path, "rbe");
    if (!reader->file)
        return lk_fail(err, LK_ERR_IO, "cannot open %s: %s", path, strerror(errno));
    reader->buffer = malloc(reader->capacity);
    if (!reader->buffer)
        return lk_fail(err, LK_ERR_MEMORY, "no memory to read %s", path);
    reader->at = reader->end = reader->buffer;
    LK_TRY(refill(reader, err));
    if (reader->end - reader->at >= 3 && memcmp(reader->at, "\xEF\xBB\xBF", 3) == 0)
        reader->at += 3;
    return LK_OK;
}

lk_line_reader lk_line_reader_of_text(const char *path, const char *text)
{
    return (lk_line_reader){.path = path, .at = text, .end = text + strlen(text), .drained = true};
}

/* The first CR or LF among the unread bytes, or their end. */
static const char *find_line_end(lk_line_reader *reader)
{
    /* Remembered, so that a file with CR alone is not searched to its end for every line. */
    if (!reader->feed || reader->feed < reader->at) {
        const char *feed = memchr(reader->at, '\n', (size_t)(reader->end - reader->at));
        reader->feed = feed ? feed : reader->end;
    }
    const char *carriage = memchr(reader->at, '\r', (size_t)(reader->feed - reader->at));
    return carriage ? carriage : reader->feed;
}

lk_status lk_line_reader_next(lk_line_reader *reader, lk_line *line, lk_error *err)
{
    *line = (lk_line){0};
    const char *stop = find_line_end(reader);
    /* One byte past the line end is needed to tell CR from CRLF. */
    while (!reader->drained && reader->end - stop < 2) {
        LK_TRY(refill(reader, err));
        stop = find_line_end(reader);
    }
    if (reader->at == reader->end)
        return LK_OK;
    *line = (lk_line){reader->at, (size_t)(stop - reader->at)};
    reader->number++;
    if (reader->end - stop >= 2 && stop[0] == '\r' && stop[1] == '\n')
        stop++;
    reader->at = stop < reader->end ? stop + 1 : stop;
    return LK_OK;
}

lk_status lk_line_reader_rest(lk_line_reader *reader, size_t limit, lk_text *text, lk_error *err)
{
    for (;;) {
        lk_text_append(text, reader->at, (size_t)(reader->end - reader->at));
        reader->at = reader->end;
        if (text->failed)
            return lk_fail(err, LK_ERR_MEMORY, "no host memory to read %s", reader->path);
        if (text->length > limit)
            return lk_fail(err, LK_ERR_INPUT, "%s is larger than the limit of %zu bytes",
                           reader->path, limit);
        if (reader->drained)
            return LK_OK;
        LK_TRY(refill(reader, err));
    }
}

void lk_line_reader_close(lk_line_reader *reader)
{
    if (reader->file)
        (void)gzclose(reader->file);
    free(reader->buffer);
    *reader = (lk_line_reader){0};
}
