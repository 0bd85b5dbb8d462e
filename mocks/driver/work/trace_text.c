#include "driver/work/trace_text.h"

lk_trace_place lk_traced_buffer(const lk_buffer *buffer)
{
    if (!buffer->symbol && buffer->object.label)
        lk_record_name('b', &buffer->object);
    return (lk_trace_place){buffer->object.number, buffer->symbol, 0};
}

lk_trace_place lk_traced_address(uint64_t address)
{
    const lk_buffer *buffer = lk_buffer_near(address);
    if (!buffer)
        return (lk_trace_place){0};
    lk_trace_place place = lk_traced_buffer(buffer);
    place.offset = (int64_t)(address - buffer->region.address);
    return place;
}

lk_mock_place lk_place_of(uint64_t address)
{
    const lk_buffer *buffer = lk_buffer_near(address);
    return buffer ? (lk_mock_place){buffer->object.number, address - buffer->region.address}
                  : (lk_mock_place){0};
}

static lk_trace_place locate_argument(uint64_t address)
{
    const lk_trace_place place = lk_traced_address(address);
    if (place.buffer)
        LK_PUSH(lk_driver.record.passed, place.buffer);
    return place;
}

static lk_mock_arg describe_argument(const lk_ptx_param *param, const unsigned char *params)
{
    lk_mock_arg arg = {.kind = LK_ARG_STRUCT, .size = param->size, .bytes = params + param->offset};
    if (lk_param_is_struct(param))
        return arg;
    union {
        uint64_t bits;
        double real;
        float single;
    } value = {0};
    memcpy(&value, arg.bytes, arg.size);
    if (param->kind == LK_PARAM_FLOAT && arg.size >= sizeof(float)) {
        arg.kind = LK_ARG_FLOAT;
        arg.real = arg.size == sizeof(float) ? value.single : value.real;
        return arg;
    }
    if (arg.size == sizeof value)
        arg.place = lk_place_of(value.bits);
    arg.kind = arg.place.buffer || lk_looks_like_host_address(value.bits) ? LK_ARG_POINTER
                                                                          : LK_ARG_INTEGER;
    const uint64_t sign = UINT64_C(1) << (8 * arg.size - 1);
    if (arg.kind == LK_ARG_INTEGER)
        arg.integer = (int64_t)((value.bits ^ sign) - sign);
    return arg;
}

void lk_trace_launch(const lk_job *job, const lk_function *function, lk_mock_op *op)
{
    const lk_ptx_signature *signature = function->signature;
    const lk_launch *launch = &job->work->launch;
    lk_driver.record.args.count = lk_driver.record.passed.count = 0;
    lk_line_launch(&lk_driver.record.line,
                   &(lk_traced_launch){function->traced, job->stream, launch->grid, launch->block,
                                       launch->shared_bytes, launch->cooperative, signature,
                                       job->work->payload, function->properties.param_is_read,
                                       locate_argument, lk_traced_address});
    for (uint32_t i = 0; i < signature->param_count; i++)
        LK_PUSH(lk_driver.record.args,
                describe_argument(&signature->params[i], job->work->payload));
    op->args = lk_driver.record.args.items;
    op->arg_count = lk_driver.record.args.count;
    op->passed = (lk_mock_buffers){lk_driver.record.passed.items, lk_driver.record.passed.count};
}
