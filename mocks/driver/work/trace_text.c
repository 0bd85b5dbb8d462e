#include "driver/work/trace_text.h"

#include "driver/work/job.h"

#include <internal/convert.h>
#include <math.h>
#include <stdio.h>

/* A longer structure shows its pointers, and a checksum of the rest. */
enum { LISTED_STRUCT_BYTES = 128 };

static void format_signed(lk_text *line, const char *plus, int64_t number)
{
    lk_format_number(line, number < 0 ? "-" : plus,
                     number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void lk_format_buffer(lk_text *line, const lk_buffer *buffer)
{
    if (buffer->symbol) {
        lk_format_words(line, "@");
        lk_format_words(line, buffer->symbol);
    } else {
        lk_format_number(line, "b", buffer->object.number);
        if (buffer->object.label)
            lk_record_name('b', &buffer->object);
    }
}

static lk_mock_place place_in(const lk_buffer *buffer, uint64_t address)
{
    return buffer ? (lk_mock_place){buffer->object.number, address - buffer->region.address}
                  : (lk_mock_place){0};
}

lk_mock_place lk_place_of(uint64_t address)
{
    return place_in(lk_buffer_near(address), address);
}

static void format_place(lk_text *line, const lk_buffer *buffer, uint64_t address)
{
    lk_format_buffer(line, buffer);
    if (address != buffer->region.address)
        format_signed(line, "+", (int64_t)(address - buffer->region.address));
}

void lk_format_address(lk_text *line, uint64_t address)
{
    const lk_buffer *buffer = lk_buffer_near(address);
    if (buffer)
        format_place(line, buffer, address);
    else
        lk_format_words(line, "host");
}

/* As a C literal: "1.0", "0.5f". */
static void make_literal(char *text, size_t size, double value, bool single)
{
    lk_format_real(text, value, single);
    const size_t length = strlen(text);
    (void)snprintf(text + length, size - length, "%s%s", strpbrk(text, ".en") ? "" : ".0",
                   single && isfinite(value) ? "f" : "");
}

static void format_real(lk_text *line, double value, bool single)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    lk_real_text *known =
        &lk_driver.record.reals[single][lk_hash(&bits, sizeof bits) % LK_REAL_TEXTS];
    if (known->bits != bits || !known->text[0]) {
        known->bits = bits;
        make_literal(known->text, sizeof known->text, value, single);
    }
    lk_format_words(line, known->text);
}

/* Where Linux puts programs, heaps and stacks, anew in every run. */
static bool looks_like_host_address(uint64_t word)
{
    return word >> 46 == 1;
}

/* Writes a word that is an address, and notes its buffer. False if it is none. */
static bool format_pointer(lk_text *line, uint64_t word, lk_mock_place *place)
{
    const lk_buffer *buffer = lk_buffer_near(word);
    *place = place_in(buffer, word);
    if (buffer) {
        format_place(line, buffer, word);
        LK_PUSH(lk_driver.record.passed, buffer->object.number);
    } else if (looks_like_host_address(word)) {
        lk_format_words(line, "host");
    }
    return buffer || looks_like_host_address(word);
}

/* Four bytes at a time. Bytes that the kernel cannot read may be padding, and show as zeros, or as
 * "_" for a whole word. */
static void format_struct(lk_text *line, const lk_ptx_param *param, const unsigned char *params,
                          const unsigned char *is_read)
{
    const bool in_full = param->size <= LISTED_STRUCT_BYTES;
    const uint32_t end = param->offset + param->size;
    uint64_t checksum = 0;
    lk_format_words(line, "{");
    for (uint32_t at = param->offset; at < end;) {
        uint64_t pointer = 0;
        lk_mock_place place;
        if (at % sizeof pointer == 0 && at + sizeof pointer <= end && is_read[at])
            memcpy(&pointer, params + at, sizeof pointer);
        if (pointer && format_pointer(line, pointer, &place)) {
            lk_format_words(line, ",");
            at += sizeof pointer;
            continue;
        }
        uint32_t word = 0;
        bool used = false;
        for (unsigned byte = 0; byte < sizeof word && at < end; byte++, at++) {
            word |= is_read[at] ? (uint32_t)params[at] << 8 * byte : 0;
            used |= is_read[at];
        }
        checksum = (checksum ^ word) * UINT64_C(0x100000001b3) + 1;
        if (in_full && used)
            lk_format_digits(line, "0x", word, 16);
        if (in_full)
            lk_format_words(line, used ? "," : "_,");
    }
    if (!in_full)
        lk_format_digits(line, "sum:", checksum, 16);
    else if (!line->failed && param->size > 0)
        line->length--;
    lk_format_words(line, "}");
}

static void format_scalar(lk_text *line, lk_ptx_param_kind kind, lk_mock_arg *arg)
{
    uint64_t bits = 0;
    memcpy(&bits, arg->bytes, arg->size);
    if (kind == LK_PARAM_FLOAT && arg->size >= sizeof(float)) {
        float single;
        memcpy(&single, &bits, sizeof single);
        memcpy(&arg->real, &bits, sizeof arg->real);
        if (arg->size == sizeof single)
            arg->real = single;
        arg->kind = LK_ARG_FLOAT;
        format_real(line, arg->real, arg->size == sizeof single);
    } else if (arg->size == sizeof bits && format_pointer(line, bits, &arg->place)) {
        arg->kind = LK_ARG_POINTER;
    } else {
        const uint64_t sign = UINT64_C(1) << (8 * arg->size - 1);
        arg->kind = LK_ARG_INTEGER;
        arg->integer = (int64_t)((bits ^ sign) - sign);
        format_signed(line, "", arg->integer);
    }
}

void lk_format_arguments(lk_text *line, const lk_function *function, const unsigned char *params,
                         lk_mock_op *op)
{
    lk_driver.record.args.count = lk_driver.record.passed.count = 0;
    for (uint32_t i = 0; i < function->signature->param_count; i++) {
        const lk_ptx_param *param = &function->signature->params[i];
        lk_mock_arg arg = {
            .kind = LK_ARG_STRUCT, .size = param->size, .bytes = params + param->offset};
        if (i > 0)
            lk_format_words(line, ",");
        if (param->kind == LK_PARAM_BYTES || param->size - 1 >= sizeof(uint64_t))
            format_struct(line, param, params, function->properties.param_is_read);
        else
            format_scalar(line, param->kind, &arg);
        LK_PUSH(lk_driver.record.args, arg);
    }
    op->args = lk_driver.record.args.items;
    op->arg_count = lk_driver.record.args.count;
    op->passed = (lk_mock_buffers){lk_driver.record.passed.items, lk_driver.record.passed.count};
}
