#include "driver/state/record.h"

#include "driver/state/counting.h"
#include "driver/state/report.h"

#include <ctype.h>
#include <stdio.h>

static bool is_kept; /* for a section, whether or not the launcher wants a trace */

uint64_t lk_record_reserve(void)
{
    return ++lk_driver.record.reserved;
}

static lk_mock_buffers clone_ids(lk_mock_buffers list)
{
    list.ids = list.count ? lk_duplicate(list.ids, list.count * sizeof *list.ids) : NULL;
    return list;
}

static lk_mock_op clone_op(const lk_mock_op *op, size_t line_length)
{
    lk_mock_op clone = *op;
    clone.line = memcpy(lk_zeroed(line_length + 1), op->line, line_length);
    clone.data = op->data ? lk_duplicate(op->data, op->bytes) : NULL;
    lk_mock_arg *args = op->arg_count ? lk_duplicate(op->args, op->arg_count * sizeof *args) : NULL;
    for (size_t i = 0; i < op->arg_count; i++)
        args[i].bytes = lk_duplicate(args[i].bytes, args[i].size);
    clone.args = args;
    clone.passed = clone_ids(op->passed);
    clone.read = clone_ids(op->read);
    clone.written = clone_ids(op->written);
    return clone;
}

static void free_op(const lk_mock_op *op)
{
    for (size_t i = 0; i < op->arg_count; i++)
        free((void *)op->args[i].bytes);
    const void *parts[] = {op->line,       op->data,     op->args,
                           op->passed.ids, op->read.ids, op->written.ids};
    for (size_t i = 0; i < LK_COUNT(parts); i++)
        free((void *)parts[i]);
}

static void store_early_ones(void)
{
    size_t ready = 0;
    for (; ready < lk_driver.record.early.count && lk_driver.record.early.items[ready].line;
         ready++) {
        const lk_mock_op *op = &lk_driver.record.early.items[ready];
        if (lk_report_trace(op->line, strlen(op->line)) && !is_kept)
            free_op(op);
        else
            LK_PUSH(lk_driver.record.kept, *op);
    }
    lk_driver.record.stored += ready;
    lk_driver.record.early.count -= ready;
    if (ready > 0)
        memmove(lk_driver.record.early.items, lk_driver.record.early.items + ready,
                lk_driver.record.early.count * sizeof *lk_driver.record.early.items);
}

static void put(uint64_t number, const lk_mock_op *op, size_t line_length)
{
    if (number <= lk_driver.record.stored) /* it was asked for before the recording began */
        return;
    if (number == lk_driver.record.stored + 1 && lk_driver.record.early.count == 0) {
        lk_driver.record.stored++;
        if (!lk_report_trace(op->line, line_length) || is_kept)
            LK_PUSH(lk_driver.record.kept, clone_op(op, line_length));
        return;
    }
    while (lk_driver.record.early.count < number - lk_driver.record.stored)
        LK_PUSH(lk_driver.record.early, (lk_mock_op){0});
    lk_driver.record.early.items[number - lk_driver.record.stored - 1] = clone_op(op, line_length);
    store_early_ones();
}

void lk_record_view(lk_mock_record *record)
{
    record->ops = lk_driver.record.kept.items;
    record->op_count = lk_driver.record.kept.count;
}

void lk_record_forget(void)
{
    for (size_t i = 0; i < lk_driver.record.kept.count; i++)
        free_op(&lk_driver.record.kept.items[i]);
    LK_LIST_FREE(lk_driver.record.kept);
}

static void drop_early_ones(void)
{
    for (size_t i = 0; i < lk_driver.record.early.count; i++)
        free_op(&lk_driver.record.early.items[i]);
    LK_LIST_FREE(lk_driver.record.early);
}

void lk_record_keep(bool keep)
{
    is_kept = keep;
    if (!lk_driver.settings.record) {
        drop_early_ones();
        lk_driver.record.stored = lk_driver.record.reserved;
    }
    lk_driver.settings.record = keep || lk_report_is_traced();
}

void lk_record_reset(void)
{
    lk_record_forget();
    drop_early_ones();
    lk_table_clear(&lk_driver.record.labels);
    lk_driver.record.reserved = lk_driver.record.stored = 0;
}

lk_mock_op lk_record_begin(lk_mock_op_kind kind, const char *call, int stream)
{
    lk_driver.record.line.length = lk_driver.record.names.length = 0;
    return (lk_mock_op){.kind = kind, .call = call, .name = "", .stream = stream};
}

void lk_record_name(char letter, const lk_object *object)
{
    lk_text *names = &lk_driver.record.names;
    char key[32];
    (void)snprintf(key, sizeof key, " %c%u=", letter, object->number);
    if (!names->length || !strstr(names->data, key))
        lk_text_printf(names, "%s\"%s\"", key, object->label);
}

static uint64_t label_key(lk_object_kind kind, unsigned number)
{
    return (uint64_t)kind << 32 | number;
}

void lk_record_keep_label(const lk_object *object)
{
    const uint64_t key = label_key(object->kind, object->number);
    lk_table_entry *entry = lk_table_at_bytes(&lk_driver.record.labels, &key, sizeof key);
    entry->value = (uintptr_t)object->label;
}

const char *lk_record_label(lk_object_kind kind, unsigned number)
{
    const uint64_t key = label_key(kind, number);
    const lk_table_entry *entry = lk_table_find(&lk_driver.record.labels, &key, sizeof key);
    return entry ? (const char *)(uintptr_t)entry->value : NULL;
}

void lk_record_end(uint64_t number, lk_mock_op *op)
{
    if (lk_call.labels || lk_driver.record.names.length)
        lk_line_words(&lk_driver.record.line, " #");
    if (lk_call.labels)
        lk_text_printf(&lk_driver.record.line, " \"%s\"", lk_call.labels);
    if (lk_driver.record.names.length)
        lk_line_words(&lk_driver.record.line, lk_driver.record.names.data);
    lk_must(!lk_driver.record.line.failed);
    op->line = lk_driver.record.line.data;
    put(number, op, lk_driver.record.line.length);
}

static void name_number(char letter, lk_object_kind kind, unsigned number)
{
    const char *label = lk_record_label(kind, number);
    if (label)
        lk_record_name(letter, &(lk_object){.number = number, .label = label});
}

void lk_record_name_stream(int stream)
{
    if (stream > 0)
        name_number('s', LK_STREAM, (unsigned)stream);
}

void lk_record_object(lk_mock_op_kind kind, const char *name, unsigned number)
{
    const uint64_t operation = lk_record_reserve();
    if (!lk_driver.settings.record)
        return;
    lk_mock_op op = lk_record_begin(kind, lk_call.name, LK_MOCK_NO_STREAM);
    op.name = name;
    op.object = number;
    lk_line_object(&lk_driver.record.line, kind, name, number);
    lk_record_end(operation, &op);
}

void lk_record_order(lk_mock_op_kind kind, int stream, unsigned object)
{
    if (kind == LK_OP_SYNC)
        lk_count_call(LK_COST_SYNCHRONISATIONS, 1);
    const uint64_t operation = lk_record_reserve();
    if (!lk_driver.settings.record)
        return;
    lk_mock_op op = lk_record_begin(kind, lk_call.name, stream);
    op.object = object;
    lk_line_order(&lk_driver.record.line, kind, stream, object);
    if (kind == LK_OP_SYNC && islower((unsigned char)lk_call.name[2]) &&
        strncmp(lk_call.name, "cuda", 4) != 0)
        lk_line_words(&lk_driver.record.line, LK_TRACE_IN_LIBRARY);
    if (object && kind != LK_OP_GRAPH_LAUNCH)
        name_number('e', LK_EVENT, object);
    lk_record_name_stream(stream);
    lk_record_end(operation, &op);
}

void lk_record_profiler(const char *name)
{
    const uint64_t operation = lk_record_reserve();
    if (!lk_driver.settings.record)
        return;
    lk_mock_op op = lk_record_begin(LK_OP_PROFILER, lk_call.name, LK_MOCK_NO_STREAM);
    op.name = name;
    lk_line_profiler(&lk_driver.record.line, name);
    lk_record_end(operation, &op);
}

void lk_record_failure_at(uint64_t operation, const char *call, int result)
{
    if (!lk_driver.settings.record)
        return;
    lk_mock_op op = lk_record_begin(LK_OP_FAILED, call, LK_MOCK_NO_STREAM);
    op.result = result;
    lk_line_failure(&lk_driver.record.line, call, result);
    lk_record_end(operation, &op);
}

void lk_record_failure(int result)
{
    lk_record_failure_at(lk_record_reserve(), lk_call.name, result);
}
