#include "history.h"

#include "trace/journal.h"

#include <internal/convert.h>
#include <inttypes.h>

size_t lk_names_number(lk_names *names, const char *text)
{
    lk_table_entry *entry = lk_table_at(&names->numbers, text);
    if (!entry->value) {
        LK_PUSH(names->texts, entry->key);
        entry->value = names->texts.count;
    }
    return entry->value - 1;
}

void lk_names_free(lk_names *names)
{
    lk_table_clear(&names->numbers);
    LK_LIST_FREE(names->texts);
}

typedef struct {
    lk_value_history *history;
    lk_names *names;
    uint64_t events;
    size_t first_output;
} reader;

/* Reads numbers that follow a word, and gives the rest of the line. */
static const char *read_numbers(char *line, uint64_t *numbers, size_t count)
{
    char *at = line + strcspn(line, " ");
    for (size_t i = 0; i < count; i++)
        numbers[i] = strtoull(at, &at, 10);
    return at + (*at == ' ');
}

/* The joint output goes to the earliest launch that has a share in it. */
static void join(lk_value_history *history, uint64_t operation, const lk_step_output *joint)
{
    lk_step_output *first = NULL;
    uint64_t earliest = UINT64_MAX;
    for (size_t i = history->steps.count;
         i > 0 && history->steps.items[i - 1].operation >= operation; i--) {
        const lk_history_step *step = &history->steps.items[i - 1];
        LK_EACH_OUTPUT (each, history, step) {
            if (step->is_download || each->buffer != joint->buffer)
                continue;
            each->end = 0;
            first = step->operation < earliest ? each : first;
            earliest = step->operation < earliest ? step->operation : earliest;
        }
    }
    if (first) {
        const lk_dtype type = first->type;
        *first = *joint;
        first->type = type;
    }
}

/* Work is performed in nearly the order of its calls. */
static void insert(lk_history_steps *steps, lk_history_step step)
{
    LK_PUSH(*steps, step);
    size_t at = steps->count - 1;
    for (; at > 0 && steps->items[at - 1].operation > step.operation; at--)
        steps->items[at] = steps->items[at - 1];
    steps->items[at] = step;
}

static void read_event(reader *in, char *line)
{
    lk_value_history *history = in->history;
    uint64_t numbers[2];
    const char *name = read_numbers(line, numbers, LK_COUNT(numbers));
    lk_history_step step = {.is_download = numbers[0] == LK_EVENT_DOWNLOAD,
                            .is_transfer = numbers[0] == LK_EVENT_TRANSFER,
                            .operation = numbers[1],
                            .event = ++in->events,
                            .first_output = in->first_output,
                            .output_count = history->outputs.count - in->first_output};
    in->first_output = history->outputs.count;
    char size[48] = "";
    LK_EACH_OUTPUT (each, history, &step) {
        if (numbers[0] == LK_EVENT_JOINT)
            join(history, step.operation, each);
        else if (step.is_download)
            (void)snprintf(size, sizeof size, "%" PRIu64 " bytes", each->end - each->begin);
    }
    step.name = lk_names_number(in->names, step.is_download ? size : name);
    if (numbers[0] != LK_EVENT_JOINT)
        insert(step.is_transfer ? &history->transfers : &history->steps, step);
}

static lk_status read_line(char *line, void *state, lk_error *err)
{
    (void)err;
    reader *in = state;
    if (lk_starts_with(line, "event ")) {
        read_event(in, line);
        return LK_OK;
    }
    uint64_t n[6];
    const char *name = read_numbers(line, n, LK_COUNT(n));
    LK_PUSH(in->history->outputs,
            (lk_step_output){lk_names_number(in->names, name), n[0], n[1], n[2], n[3],
                             in->events + 1, n[4] != 0,
                             n[5] < LK_DTYPE_COUNT ? (lk_dtype)n[5] : LK_DTYPE_COUNT});
    return LK_OK;
}

static void digest_step(lk_value_history *history, const lk_history_step *step)
{
    LK_EACH_OUTPUT (each, history, step)
        history->digest = lk_hash((uint64_t[]){history->digest, each->sum}, 2 * sizeof(uint64_t));
}

lk_status lk_value_history_read(const char *folder, const char *key, lk_names *names,
                                lk_value_history *out, lk_error *err)
{
    *out = (lk_value_history){0};
    lk_path path;
    LK_TRY(lk_path_format(&path, err, "%s/%s.history", folder, key));
    LK_TRY(lk_journal_read(&path, read_line, &(reader){out, names, 0, 0}, err));
    for (size_t i = 0; i < out->steps.count; i++) {
        lk_history_step *step = &out->steps.items[i];
        out->launches += !step->is_download;
        step->launch = out->launches;
        out->shape = lk_hash((uint64_t[]){out->shape, step->name}, 2 * sizeof(uint64_t));
        digest_step(out, step);
    }
    for (size_t i = 0, before = 0; i < out->transfers.count; i++) {
        lk_history_step *transfer = &out->transfers.items[i];
        while (before < out->steps.count &&
               out->steps.items[before].operation < transfer->operation)
            before++;
        transfer->launch = before ? out->steps.items[before - 1].launch : 0;
        digest_step(out, transfer);
    }
    return LK_OK;
}

void lk_value_history_free(lk_value_history *history)
{
    LK_LIST_FREE(history->steps);
    LK_LIST_FREE(history->transfers);
    LK_LIST_FREE(history->outputs);
}
