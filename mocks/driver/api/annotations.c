/* What a framework, or NVTX, tells the mock about the program. */
#include "driver/api/annotations.h"

#include "driver/api/enter.h"
#include "driver/state/buffer.h"

enum { MAX_LABEL_DEPTH = 64, LABEL_BYTES = 200 };

typedef struct {
    const char *name;
    uint64_t id; /* 0 for one that was pushed */
} open_label;

static _Thread_local struct {
    open_label open[MAX_LABEL_DEPTH];
    size_t count;
    int depth, hidden; /* pushed; and of those, beyond the limit */
} labels;

static LK_LIST(uint64_t) started; /* and not yet ended, on any thread */

const char *lk_label_tidy(const char *before, const char *name)
{
    lk_text text = {0};
    lk_text_printf(&text, "%s%s%.*s", before ? before : "", before ? "/" : "", LABEL_BYTES,
                   name ? name : "");
    for (size_t i = 0; i < text.length; i++)
        if ((unsigned char)text.data[i] < ' ')
            text.data[i] = ' ';
    const char *kept = lk_intern(lk_text_string(&text));
    lk_text_free(&text);
    return kept;
}

static size_t place_among_started(uint64_t id)
{
    size_t at = 0;
    while (at < started.count && started.items[at] != id)
        at++;
    return at;
}

static void join_labels(void)
{
    size_t kept = 0;
    lk_call.labels = NULL;
    for (size_t i = 0; i < labels.count; i++)
        if (!labels.open[i].id || place_among_started(labels.open[i].id) < started.count) {
            labels.open[kept++] = labels.open[i];
            lk_call.labels = lk_call.labels ? lk_label_tidy(lk_call.labels, labels.open[i].name)
                                            : labels.open[i].name;
        }
    labels.count = kept;
}

static bool open_one(const char *label, uint64_t id)
{
    if (labels.count == MAX_LABEL_DEPTH || labels.hidden)
        return false;
    labels.open[labels.count++] = (open_label){lk_label_tidy(NULL, label), id};
    join_labels();
    return true;
}

int lockstep_mock_push_label(const char *label)
{
    LK_LOCKED;
    labels.hidden += !open_one(label, 0);
    return labels.depth++;
}

int lockstep_mock_pop_label(void)
{
    LK_LOCKED;
    if (labels.depth == 0)
        return -1;
    if (labels.hidden) {
        labels.hidden--;
        return --labels.depth;
    }
    size_t at = labels.count - 1;
    while (labels.open[at].id)
        at--;
    memmove(labels.open + at, labels.open + at + 1, (--labels.count - at) * sizeof *labels.open);
    join_labels();
    return --labels.depth;
}

uint64_t lk_label_start(const char *label)
{
    static uint64_t last_id;
    LK_LOCKED;
    LK_PUSH(started, ++last_id);
    started.count -= !open_one(label, last_id);
    return last_id;
}

void lk_label_end(uint64_t id)
{
    LK_LOCKED;
    const size_t at = place_among_started(id);
    if (at < started.count)
        LK_REMOVE(started, at);
    join_labels();
}

void lockstep_mock_name_buffer(uint64_t address, const char *name)
{
    LK_LOCKED;
    lk_buffer *buffer = lk_buffer_live_at(address);
    if (buffer)
        lk_buffer_label(buffer, lk_label_tidy(NULL, name));
}

/* The blocks of the buffer at `address`, or NULL, and as much of the range as lies in it. */
static lk_blocks *locate(uint64_t address, uint64_t size, lk_range *range)
{
    lk_buffer *buffer = lk_buffer_live_at(address);
    if (!buffer || size == 0)
        return NULL;
    const uint64_t offset = address - buffer->region.address;
    const uint64_t rest = buffer->region.size - offset;
    *range = (lk_range){offset, size < rest ? size : rest, NULL};
    return &buffer->blocks;
}

void lockstep_mock_begin_pool(uint64_t address, uint64_t size, bool binds_copies)
{
    LK_LOCKED;
    lk_range range;
    lk_blocks *blocks = locate(address, size, &range);
    if (blocks)
        lk_blocks_begin_pool(blocks, range, binds_copies);
}

void lockstep_mock_begin_block(uint64_t address, uint64_t size, const char *name)
{
    LK_LOCKED;
    lk_range range;
    lk_blocks *blocks = locate(address, size, &range);
    range.name = name ? lk_label_tidy(NULL, name) : NULL;
    if (blocks)
        lk_blocks_begin(blocks, range);
}

static void end(uint64_t address, void (*how)(lk_blocks *, uint64_t))
{
    LK_LOCKED;
    lk_range range;
    lk_blocks *blocks = locate(address, 1, &range);
    if (blocks)
        how(blocks, range.offset);
}

void lockstep_mock_end_pool(uint64_t address)
{
    end(address, lk_blocks_end_pool);
}

void lockstep_mock_end_block(uint64_t address)
{
    end(address, lk_blocks_end);
}

void lockstep_mock_keep(uint64_t address_or_handle)
{
    LK_LOCKED;
    lk_buffer *buffer = lk_buffer_live_at(address_or_handle);
    lk_object *object =
        buffer ? &buffer->object : lk_object_of_any_kind((void *)(uintptr_t)address_or_handle);
    if (object)
        lk_object_owe(object, false);
}

uint64_t lockstep_mock_buffer_size(uint64_t address)
{
    LK_LOCKED;
    const lk_buffer *buffer = lk_buffer_live_at(address);
    return buffer && buffer->region.address == address ? buffer->region.size : 0;
}

void lockstep_mock_describe_frames(bool (*describe)(char *text, size_t size),
                                   void (*cross)(bool entering))
{
    LK_LOCKED;
    lk_driver.calls.cross = cross;
    lk_driver.calls.describe_frames = describe;
}
