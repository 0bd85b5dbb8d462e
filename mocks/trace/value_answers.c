#include "trace/value_answers.h"

#include "control/containers.h"
#include "trace/value_sum.h"

#include <errno.h>
#include <fcntl.h>
#include <lockstep/file.h>
#include <unistd.h>

enum { PIECE_BYTES = 1 << 20 };

static int open_pipe(const char *folder, const char *key, const char *extension, int access)
{
    lk_path path;
    if (lk_path_format(&path, NULL, "%s/%s.%s", folder, key, extension) != LK_OK)
        return -1;
    const int pipe = open(path.text, access | O_NONBLOCK | O_CLOEXEC);
    if (pipe >= 0)
        (void)fcntl(pipe, F_SETFL, 0);
    return pipe;
}

void lk_value_answers_close(lk_value_answers *answers)
{
    if (answers->listens) {
        close(answers->asked);
        close(answers->told);
    }
    lk_table_clear(&answers->addresses);
    *answers = (lk_value_answers){0};
}

/* A request is written at once, being shorter than PIPE_BUF. */
static void await_request(lk_value_answers *answers)
{
    ssize_t got;
    do
        got = read(answers->asked, &answers->next, sizeof answers->next);
    while (got < 0 && errno == EINTR);
    if (got != (ssize_t)sizeof answers->next)
        lk_value_answers_close(answers);
}

void lk_value_answers_open(lk_value_answers *answers, const char *folder, const char *key)
{
    const int asked = open_pipe(folder, key, "ask", O_RDONLY);
    const int told = asked < 0 ? -1 : open_pipe(folder, key, "tell", O_WRONLY);
    if (told < 0) {
        if (asked >= 0)
            close(asked);
        return;
    }
    *answers = (lk_value_answers){.listens = true, .asked = asked, .told = told};
    await_request(answers);
}

void lk_value_answers_learn(lk_value_answers *answers, const lk_value_buffer *buffer)
{
    if (answers->listens)
        lk_table_at(&answers->addresses, buffer->name)->value = buffer->address;
}

/* The other run may have written a buffer that this one has not. */
static const lk_table_entry *address_of(lk_value_answers *answers, const lk_value_source *source,
                                        const char *name)
{
    lk_value_buffer buffer;
    uint64_t start = 0;
    if (!lk_table_find(&answers->addresses, name, strlen(name)))
        for (size_t n = 0; (start = source->start_of(source->context, n)) != 0; n++)
            if (source->locate(source->context, start, &buffer))
                lk_value_answers_learn(answers, &buffer);
    return lk_table_find(&answers->addresses, name, strlen(name));
}

static bool tell(const lk_value_answers *answers, const void *bytes, size_t size)
{
    for (const char *at = bytes, *end = at + size; size && at < end;) {
        const ssize_t put = write(answers->told, at, (size_t)(end - at));
        if (put < 0 && errno != EINTR)
            return false;
        at += put < 0 ? 0 : put;
    }
    return true;
}

static bool tell_range(const lk_value_answers *answers, const lk_value_source *source,
                       uint64_t address, bool stores)
{
    const uint64_t size = answers->next.size;
    void *piece = lk_zeroed(size < PIECE_BYTES ? size + LK_VALUE_WORD : PIECE_BYTES);
    bool told = true;
    for (uint64_t at = 0, part; told && at < size; at += part) {
        part = size - at < PIECE_BYTES ? size - at : PIECE_BYTES;
        if (stores) {
            source->read_stores(source->context, address + at, part, piece);
            told =
                tell(answers, piece, (part + LK_VALUE_WORD - 1) / LK_VALUE_WORD * sizeof(uint16_t));
        } else {
            told = source->read(source->context, address + at, part, piece);
            lk_value_replace_addresses(source, piece, part);
            told = told && tell(answers, piece, part);
        }
    }
    free(piece);
    return told;
}

static bool answer(lk_value_answers *answers, const lk_value_source *source)
{
    const lk_value_request *request = &answers->next;
    const lk_table_entry *known = address_of(answers, source, request->buffer);
    lk_value_buffer buffer;
    if (!known || !source->locate(source->context, known->value, &buffer) ||
        strcmp(buffer.name, request->buffer) != 0 || buffer.size != request->buffer_size)
        return tell(answers, &(lk_value_reply){0}, sizeof(lk_value_reply));
    const size_t first_new = answers->stores_told;
    const lk_value_reply reply = {true, source->read_stores != NULL,
                                  source->store_count - first_new};
    const uint64_t address = buffer.address + request->offset;
    answers->stores_told = source->store_count;
    return tell(answers, &reply, sizeof reply) &&
           (!reply.new_stores ||
            tell(answers, source->stores + first_new, reply.new_stores * sizeof *source->stores)) &&
           tell_range(answers, source, address, false) &&
           (!reply.has_stores || tell_range(answers, source, address, true));
}

void lk_value_answers_give(lk_value_answers *answers, const lk_value_source *source, uint64_t event)
{
    while (answers->listens && answers->next.event <= event) {
        if (answer(answers, source))
            await_request(answers);
        else
            lk_value_answers_close(answers);
    }
}
