/* Verdicts on the launches of a record: their order, their stream and their buffers. */
#include <lockstep/contract.h>

#include "control/kernel_name.h"

#include <inttypes.h>

/* The first launch after `op`, or with NULL the first of all. */
static const lk_mock_op *next_launch(const lk_mock_record *record, const lk_mock_op *op)
{
    for (size_t i = op ? (size_t)(op - record->ops) + 1 : 0; i < record->op_count; i++)
        if (record->ops[i].kind == LK_OP_LAUNCH)
            return &record->ops[i];
    return NULL;
}

size_t lk_record_launch_count(const lk_mock_record *record)
{
    size_t count = 0;
    for (const lk_mock_op *op = next_launch(record, NULL); op; op = next_launch(record, op))
        count++;
    return count;
}

const lk_mock_op *lk_record_launch(const lk_mock_record *record, size_t launch)
{
    const lk_mock_op *op = next_launch(record, NULL);
    for (; op && launch > 0; launch--)
        op = next_launch(record, op);
    return op;
}

unsigned lk_record_buffer(const lk_mock_record *record, size_t launch, size_t pointer)
{
    const lk_mock_op *op = lk_record_launch(record, launch);
    return op && pointer < op->passed.count ? op->passed.ids[pointer] : 0;
}

bool lk_kernel_is(const char *ptx_name, const char *name)
{
    return lk_kernel_name_matches(ptx_name, name);
}

static lk_status no_launch(const lk_mock_record *record, lk_error *err)
{
    return lk_fail(err, LK_ERR_CHECK, "the record holds no launch%s",
                   record->launches ? "; reset the mock with `record` set, and call forget_ops "
                                      "before the step under test"
                                    : "");
}

lk_status lk_contract_launch_order(const lk_mock_record *record, const char *const *kernels,
                                   size_t count, lk_error *err)
{
    const lk_mock_op *op = next_launch(record, NULL);
    if (!op)
        return no_launch(record, err);
    for (size_t i = 0; i < count; i++, op = next_launch(record, op)) {
        if (!op)
            return lk_fail(err, LK_ERR_CHECK,
                           "launch %zu: expected %s, found no more launches (%zu of %zu)", i,
                           kernels[i], i, count);
        if (!lk_kernel_is(op->name, kernels[i]))
            return lk_fail(err, LK_ERR_CHECK, "launch %zu: expected %s, found `%s`", i, kernels[i],
                           op->line);
    }
    if (op)
        return lk_fail(err, LK_ERR_CHECK, "launch %zu: expected no more launches, found `%s`",
                       count, op->line);
    return LK_OK;
}

static bool is_device_work(const lk_mock_op *op)
{
    return op->kind == LK_OP_LAUNCH || op->kind == LK_OP_UPLOAD || op->kind == LK_OP_DOWNLOAD ||
           op->kind == LK_OP_COPY || op->kind == LK_OP_MEMSET;
}

lk_status lk_contract_one_stream(const lk_mock_record *record, lk_error *err)
{
    const lk_mock_op *first = next_launch(record, NULL);
    if (!first)
        return no_launch(record, err);
    for (size_t i = 0; i < record->op_count; i++) {
        const lk_mock_op *op = &record->ops[i];
        if (is_device_work(op) && op->stream != first->stream)
            return lk_fail(err, LK_ERR_CHECK,
                           "operation %zu, `%s`, is not on the stream of the first launch, `%s`", i,
                           op->line, first->line);
    }
    return LK_OK;
}

static lk_status find_launch(const lk_mock_record *record, size_t launch, const lk_mock_op **op,
                             lk_error *err)
{
    *op = lk_record_launch(record, launch);
    if (!*op)
        return lk_fail(err, LK_ERR_CHECK, "there is no launch %zu: the record holds %zu", launch,
                       lk_record_launch_count(record));
    return LK_OK;
}

static lk_status find_pointer(const lk_mock_op *op, size_t launch, size_t pointer,
                              lk_mock_place *place, lk_error *err)
{
    if (pointer >= op->passed.count)
        return lk_fail(err, LK_ERR_CHECK, "launch %zu, `%s`, has no pointer %zu: it has %zu",
                       launch, op->line, pointer, op->passed.count);
    *place = (lk_mock_place){op->passed.ids[pointer], 0};

    /* Offsets are known only where no pointer came inside a structure. */
    size_t seen = 0;
    uint64_t offset = 0;
    for (size_t i = 0; i < op->arg_count; i++)
        if (op->args[i].kind == LK_ARG_POINTER && op->args[i].place.buffer && seen++ == pointer)
            offset = op->args[i].place.offset;
    if (seen == op->passed.count)
        place->offset = offset;
    return LK_OK;
}

lk_status lk_contract_buffer(const lk_mock_record *record, size_t launch, size_t pointer,
                             unsigned buffer, lk_error *err)
{
    return lk_contract_points_into(record, launch, pointer, (lk_mock_place){buffer, 0}, UINT64_MAX,
                                   err);
}

lk_status lk_contract_points_into(const lk_mock_record *record, size_t launch, size_t pointer,
                                  lk_mock_place first, uint64_t last, lk_error *err)
{
    const lk_mock_op *op;
    lk_mock_place place;
    LK_TRY(find_launch(record, launch, &op, err));
    LK_TRY(find_pointer(op, launch, pointer, &place, err));
    if (place.buffer != first.buffer)
        return lk_fail(err, LK_ERR_CHECK,
                       "launch %zu, pointer %zu: expected buffer %u, found buffer %u in `%s`",
                       launch, pointer, first.buffer, place.buffer, op->line);
    if (place.offset < first.offset || place.offset > last)
        return lk_fail(err, LK_ERR_CHECK,
                       "launch %zu, pointer %zu: expected an offset from %" PRIu64 " to %" PRIu64
                       " of buffer %u, found %" PRIu64 " in `%s`",
                       launch, pointer, first.offset, last, first.buffer, place.offset, op->line);
    return LK_OK;
}

static bool same_place(lk_mock_place one, lk_mock_place other)
{
    return one.buffer == other.buffer && one.offset == other.offset;
}

static lk_status check_swap(const lk_mock_op *before, size_t first, const lk_mock_op *after,
                            size_t second, size_t a, size_t b, lk_error *err)
{
    lk_mock_place old_a, old_b, new_a, new_b;
    LK_TRY(find_pointer(before, first, a, &old_a, err));
    LK_TRY(find_pointer(before, first, b, &old_b, err));
    LK_TRY(find_pointer(after, second, a, &new_a, err));
    LK_TRY(find_pointer(after, second, b, &new_b, err));
    if (same_place(old_a, old_b))
        return lk_fail(err, LK_ERR_CHECK,
                       "launch %zu has buffer %u as both pointer %zu and pointer %zu: `%s`", first,
                       old_a.buffer, a, b, before->line);
    if (!same_place(new_a, old_b) || !same_place(new_b, old_a))
        return lk_fail(err, LK_ERR_CHECK,
                       "pointers %zu and %zu are not swapped between launch %zu, `%s`, and launch "
                       "%zu, `%s`",
                       a, b, first, before->line, second, after->line);
    return LK_OK;
}

lk_status lk_contract_swapped_between(const lk_mock_record *record, size_t first, size_t second,
                                      size_t a, size_t b, lk_error *err)
{
    const lk_mock_op *before, *after;
    LK_TRY(find_launch(record, first, &before, err));
    LK_TRY(find_launch(record, second, &after, err));
    return check_swap(before, first, after, second, a, b, err);
}

lk_status lk_contract_swapped(const lk_mock_record *record, const char *kernel, size_t a, size_t b,
                              lk_error *err)
{
    const lk_mock_op *before = NULL;
    size_t launch = 0, previous = 0, matches = 0;
    for (const lk_mock_op *op = next_launch(record, NULL); op;
         op = next_launch(record, op), launch++) {
        if (!lk_kernel_is(op->name, kernel))
            continue;
        if (before)
            LK_TRY(check_swap(before, previous, op, launch, a, b, err));
        before = op;
        previous = launch;
        matches++;
    }
    if (launch == 0)
        return no_launch(record, err);
    if (matches < 2)
        return lk_fail(err, LK_ERR_CHECK, "a swap needs two launches of %s; the record holds %zu",
                       kernel, matches);
    return LK_OK;
}
