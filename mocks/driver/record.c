/* Keeps operations in order, and stores them. record_line.c spells them. */
#include "driver/record.h"

#include "driver/report.h"

static LK_LIST(lk_mock_op) kept;
static uint64_t reserved, stored;

/* Operations stored + 1 onwards, while the first of them is still to come. Those have no line. */
static LK_LIST(lk_mock_op) early;

uint64_t lk_record_reserve(void)
{
    return ++reserved;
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
    for (; ready < early.count && early.items[ready].line; ready++) {
        const lk_mock_op *op = &early.items[ready];
        if (lk_report_trace(op->line, strlen(op->line)))
            free_op(op);
        else
            LK_PUSH(kept, *op);
    }
    stored += ready;
    early.count -= ready;
    if (ready > 0)
        memmove(early.items, early.items + ready, early.count * sizeof *early.items);
}

void lk_record_put(uint64_t number, const lk_mock_op *op, size_t line_length)
{
    if (number == stored + 1 && early.count == 0) {
        stored++;
        if (!lk_report_trace(op->line, line_length))
            LK_PUSH(kept, clone_op(op, line_length));
        return;
    }
    while (early.count < number - stored)
        LK_PUSH(early, (lk_mock_op){0});
    early.items[number - stored - 1] = clone_op(op, line_length);
    store_early_ones();
}

void lk_record_view(lk_mock_record *record)
{
    record->ops = kept.items;
    record->op_count = kept.count;
}

void lk_record_forget(void)
{
    for (size_t i = 0; i < kept.count; i++)
        free_op(&kept.items[i]);
    LK_LIST_FREE(kept);
}

void lk_record_reset(void)
{
    lk_record_forget();
    for (size_t i = 0; i < early.count; i++)
        free_op(&early.items[i]);
    LK_LIST_FREE(early);
    reserved = stored = 0;
}
