#include "trace/values.h"

#include "control/containers.h"
#include "control/options.h"
#include "trace/journal.h"
#include "trace/parameter_type.h"
#include "trace/value_answers.h"
#include "trace/value_sum.h"

#include <errno.h>
#include <internal/convert.h>
#include <inttypes.h>
#include <unistd.h>

typedef struct {
    lk_value_buffer buffer;
    lk_value_sum sum;
    lk_dtype type;
} output;

struct lk_values {
    const lk_value_source *source;
    LK_LIST(output) outputs;
    uint64_t events;
    bool keeps_history;
    lk_journal history;
    lk_table types; /* by kernel and parameter: its lk_dtype, plus 1 */
    lk_text text;
    lk_value_answers answers;
};

static bool start_history(lk_values *values, const char *folder, const char *key)
{
    lk_path path;
    errno = ENAMETOOLONG;
    if (lk_path_format(&path, NULL, "%s/%s.history", folder, key) != LK_OK ||
        !lk_journal_create(&values->history, &path))
        return false;
    values->keeps_history = true;
    lk_value_answers_open(&values->answers, folder, key);
    return true;
}

lk_values *lk_values_open(const lk_value_source *source, const char *folder, unsigned process)
{
    lk_values *values = lk_zeroed(sizeof *values);
    values->source = source;
    lk_path marker;
    if (!folder || lk_path_format(&marker, NULL, "%s/" LK_VALUE_MARKER, folder) != LK_OK ||
        access(marker.text, F_OK) != 0)
        return values;
    /* Ranks reach their first call in any order, so their numbers change from run to run. */
    const char *rank = lk_mpi_rank();
    char key[32];
    (void)snprintf(key, sizeof key, "rank%ld", rank ? strtol(rank, NULL, 10) : 0);
    if (rank && start_history(values, folder, key))
        return values;
    (void)snprintf(key, sizeof key, "%u", process);
    if (start_history(values, folder, key))
        return values;
    free(values);
    return NULL;
}

void lk_values_close(lk_values *values)
{
    if (!values)
        return;
    LK_LIST_FREE(values->outputs);
    lk_journal_close(&values->history);
    lk_table_clear(&values->types);
    lk_text_free(&values->text);
    lk_value_answers_close(&values->answers);
    free(values);
}

bool lk_values_keep_history(const lk_values *values)
{
    return values->keeps_history;
}

bool lk_values_want_stores(const lk_values *values)
{
    const uint64_t from = values->answers.next.watch_from;
    return values->answers.listens && from && from <= values->events + 1;
}

void lk_values_add(lk_values *values, const lk_value_buffer *buffer, lk_value_stretch stretch)
{
    const size_t count = values->outputs.count;
    if (!count || values->outputs.items[count - 1].buffer.address != buffer->address)
        LK_PUSH(values->outputs, (output){.buffer = *buffer, .type = LK_DTYPE_COUNT});
    lk_value_sum_add(&values->outputs.items[values->outputs.count - 1].sum, values->source,
                     &stretch);
}

static lk_dtype parameter_type(lk_values *values, const char *kernel, size_t index)
{
    values->text.length = 0;
    lk_text_printf(&values->text, "%zu %s", index, kernel);
    lk_table_entry *known = lk_table_at(&values->types, lk_text_string(&values->text));
    if (!known->value) {
        char *signature = lk_demangle(kernel);
        known->value = 1 + lk_parameter_type(signature, index);
        free(signature);
    }
    return (lk_dtype)(known->value - 1);
}

/* A buffer that this run leaves alone may be asked for, since the other run changed it. */
static void learn_from_argument(lk_values *values, const lk_value_event *event, size_t index)
{
    const lk_value_source *source = values->source;
    const lk_mock_arg *arg = &event->args[index];
    for (size_t at = 0; at + sizeof(uint64_t) <= arg->size; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, (const char *)arg->bytes + at, sizeof word);
        lk_value_buffer buffer;
        if (word < source->lowest || !source->locate(source->context, word, &buffer))
            continue;
        lk_value_answers_learn(&values->answers, &buffer);
        for (size_t i = 0; i < values->outputs.count; i++) {
            output *each = &values->outputs.items[i];
            if (each->buffer.address == buffer.address && word < buffer.address + each->sum.end &&
                each->type == LK_DTYPE_COUNT)
                each->type = parameter_type(values, event->name, index);
        }
    }
}

static bool write_history(lk_values *values, const lk_value_event *event)
{
    for (size_t i = 0; i < event->arg_count; i++)
        learn_from_argument(values, event, i);
    const bool by_stores = values->source->knows_stores || event->kind != LK_EVENT_LAUNCH;
    lk_text *text = &values->text;
    text->length = 0;
    for (size_t i = 0; i < values->outputs.count; i++) {
        const output *each = &values->outputs.items[i];
        lk_value_answers_learn(&values->answers, &each->buffer);
        if (each->sum.end)
            lk_text_printf(
                text, "output %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %d %d %s\n",
                each->buffer.size, each->sum.begin, each->sum.end,
                by_stores ? each->sum.stored : each->sum.changed, each->buffer.host_visible,
                each->type == LK_DTYPE_COUNT ? event->stored_type : each->type, each->buffer.name);
    }
    lk_text_printf(text, "event %d %" PRIu64 " %s\n", event->kind, event->operation,
                   event->name ? event->name : "");
    lk_must(!text->failed);
    return lk_journal_append(&values->history, text->data, text->length);
}

bool lk_values_end(lk_values *values, const lk_value_event *event, lk_text *line)
{
    uint64_t stored = 0, changed = 0;
    for (size_t i = 0; i < values->outputs.count; i++) {
        const output *each = &values->outputs.items[i];
        stored += lk_value_sum_of_buffer(each->buffer.name, each->sum.stored);
        changed += lk_value_sum_of_buffer(each->buffer.name, each->sum.changed);
    }
    if (line && values->source->knows_stores)
        lk_text_printf(line, " values=%016" PRIx64, stored);
    if (line)
        lk_text_printf(line, " changes=%016" PRIx64, changed);
    const bool written = !values->keeps_history || write_history(values, event);
    values->outputs.count = 0;
    if (written)
        lk_value_answers_give(&values->answers, values->source, ++values->events);
    return written;
}

static uint64_t chain(uint64_t total, uint64_t sum)
{
    return sum ? lk_hash((uint64_t[]){total, sum}, 2 * sizeof sum) : total;
}

lk_value_totals lk_values_total(lk_values *values)
{
    lk_value_totals totals = {0};
    for (size_t i = 0; i < values->outputs.count; i++) {
        const output *each = &values->outputs.items[i];
        totals.stored = chain(totals.stored, each->sum.stored);
        totals.changed = chain(totals.changed, each->sum.changed);
        totals.host_visible |= each->buffer.host_visible;
    }
    values->outputs.count = 0;
    return totals;
}
