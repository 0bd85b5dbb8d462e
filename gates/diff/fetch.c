#include "fetch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LOOK_MILLISECONDS = 50, PIPE_BYTES = 1 << 20, ALIGNMENT = 8 };

static const lk_range *range_of(const lk_fetcher *fetcher, size_t pairing)
{
    return &fetcher->plan->pairings.items[pairing].sides[fetcher->side];
}

static int by_event(const void *a, const void *b, void *fetcher)
{
    const size_t x = *(const size_t *)a, y = *(const size_t *)b;
    const uint64_t left = range_of(fetcher, x)->event, right = range_of(fetcher, y)->event;
    return left != right ? (left > right) - (left < right) : (x > y) - (x < y);
}

/* The process runs ahead to the next request while the last reply is looked at. */
static void ask_next(lk_fetcher *fetcher)
{
    const lk_diff_plan *plan = fetcher->plan;
    bool stores = false;
    while (fetcher->asked < plan->pairings.count &&
           !fetcher->wants(fetcher->context,
                           plan->pairings.items[fetcher->order[fetcher->asked]].question, &stores))
        fetcher->asked++;
    if (fetcher->asked == plan->pairings.count)
        return;
    const lk_range *range = range_of(fetcher, fetcher->order[fetcher->asked]);
    const uint64_t lead = range->offset % ALIGNMENT;
    lk_value_request request = {range->event,
                                stores ? range->first_event : 0,
                                "",
                                range->buffer_size,
                                range->offset - lead,
                                range->size + lead};
    (void)snprintf(request.buffer, sizeof request.buffer, "%s",
                   fetcher->names->texts.items[range->buffer]);
    fetcher->awaits_reply = write(fetcher->ask, &request, sizeof request) == sizeof request;
}

lk_status lk_fetcher_open(lk_fetcher *fetcher, const char *folder, const char *key, lk_error *err)
{
    const size_t count = fetcher->plan->pairings.count;
    fetcher->ask = fetcher->tell = -1;
    fetcher->fetched = lk_zeroed(count * sizeof *fetcher->fetched);
    fetcher->order = lk_zeroed(count * sizeof *fetcher->order);
    for (size_t i = 0; i < count; i++)
        fetcher->order[i] = i;
    qsort_r(fetcher->order, count, sizeof *fetcher->order, by_event, fetcher);
    for (size_t i = 0; i < LK_COUNT(fetcher->pipes); i++) {
        const char *path = fetcher->pipes[i].text;
        int *pipe = i ? &fetcher->tell : &fetcher->ask;
        LK_TRY(
            lk_path_format(&fetcher->pipes[i], err, "%s/%s.%s", folder, key, i ? "tell" : "ask"));
        *pipe = mkfifo(path, 0600) == 0 ? open(path, O_RDWR | O_CLOEXEC) : -1;
        if (*pipe < 0)
            return lk_fail(err, LK_ERR_UNAVAILABLE,
                           "cannot make the pipe %s: %s; set TMPDIR to another folder", path,
                           strerror(errno));
    }
    (void)fcntl(fetcher->tell, F_SETPIPE_SZ, PIPE_BYTES);
    ask_next(fetcher);
    return LK_OK;
}

static bool receive(const lk_fetcher *fetcher, void *bytes, size_t size)
{
    for (char *at = bytes, *end = at + size; at < end;) {
        const bool ended = atomic_load(&fetcher->ended);
        struct pollfd pipe = {.fd = fetcher->tell, .events = POLLIN};
        if (poll(&pipe, 1, ended ? 0 : LOOK_MILLISECONDS) > 0) {
            const ssize_t got = read(fetcher->tell, at, (size_t)(end - at));
            at += got > 0 ? got : 0;
        } else if (ended) {
            return false;
        }
    }
    return true;
}

static bool receive_reply(lk_fetcher *fetcher)
{
    const size_t pairing = fetcher->order[fetcher->asked++];
    const lk_range *range = range_of(fetcher, pairing);
    lk_fetched *out = &fetcher->fetched[pairing];
    lk_value_reply reply;
    fetcher->awaits_reply = false;
    if (!receive(fetcher, &reply, sizeof reply))
        return false;
    for (uint64_t i = 0; i < reply.new_stores; i++) {
        lk_value_store store;
        if (!receive(fetcher, &store, sizeof store))
            return false;
        LK_PUSH(fetcher->stores, store);
    }
    if (reply.exists) {
        const uint64_t lead = range->offset % ALIGNMENT, size = range->size + lead;
        const uint64_t words = (size + LK_VALUE_WORD - 1) / LK_VALUE_WORD;
        out->block = lk_zeroed(words * (LK_VALUE_WORD + (reply.has_stores ? sizeof(uint16_t) : 0)));
        uint16_t *stores = (uint16_t *)(out->block + words * LK_VALUE_WORD);
        if (!receive(fetcher, out->block, size) ||
            (reply.has_stores && !receive(fetcher, stores, words * sizeof *stores)))
            return false;
        out->bytes = out->block + lead;
        out->stores = reply.has_stores ? stores + lead / LK_VALUE_WORD : NULL;
    }
    out->exists = reply.exists;
    out->arrived = true;
    return true;
}

const lk_fetched *lk_fetch(lk_fetcher *fetcher, size_t pairing)
{
    while (!fetcher->fetched[pairing].arrived && fetcher->awaits_reply) {
        const size_t coming = fetcher->order[fetcher->asked];
        if (!receive_reply(fetcher))
            return NULL;
        if (!fetcher->wants(fetcher->context, fetcher->plan->pairings.items[coming].question,
                            &(bool){false}))
            lk_fetcher_release(fetcher, coming);
        ask_next(fetcher);
    }
    return fetcher->fetched[pairing].arrived ? &fetcher->fetched[pairing] : NULL;
}

void lk_fetcher_release(lk_fetcher *fetcher, size_t pairing)
{
    free(fetcher->fetched[pairing].block);
    fetcher->fetched[pairing] = (lk_fetched){0};
}

void lk_fetcher_close(lk_fetcher *fetcher)
{
    if (!fetcher->fetched)
        return;
    if (fetcher
            ->awaits_reply) /* or the program would die of SIGPIPE, with its files half-written */
        (void)receive_reply(fetcher);
    for (size_t i = 0; i < LK_COUNT(fetcher->pipes); i++)
        (void)unlink(fetcher->pipes[i].text);
    if (fetcher->ask >= 0)
        close(fetcher->ask);
    if (fetcher->tell >= 0)
        close(fetcher->tell);
    for (size_t i = 0; i < fetcher->plan->pairings.count; i++)
        lk_fetcher_release(fetcher, i);
    free(fetcher->fetched);
    free(fetcher->order);
    fetcher->fetched = NULL;
    LK_LIST_FREE(fetcher->stores);
}
