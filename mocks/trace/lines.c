/* A line is built for every launch, so that path does not use printf twice for the same value. */
#include "trace/lines.h"

#include <internal/convert.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LISTED_STRUCT_BYTES = 128, /* a longer structure shows its pointers and a checksum */
    NAME_BYTES = 312,
    REAL_TEXTS = 64
};

static void put_digits(lk_text *line, const char *before, uint64_t number, unsigned base)
{
    char digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = "0123456789abcdef"[base == 16 ? number % 16 : number % 10];
        number = base == 16 ? number / 16 : number / 10;
    } while (number > 0);
    lk_line_words(line, before);
    lk_text_append(line, digits + first, sizeof digits - first);
}

static void put_number(lk_text *line, const char *before, uint64_t number)
{
    put_digits(line, before, number, 10);
}

static void put_signed(lk_text *line, const char *plus, int64_t number)
{
    put_number(line, number < 0 ? "-" : plus, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

static void put_triple(lk_text *line, const char *key, uint64_t x, uint64_t y, uint64_t z)
{
    put_number(line, key, x);
    put_number(line, "x", y);
    put_number(line, "x", z);
}

static void put_stream(lk_text *line, int stream)
{
    if (stream == LK_MOCK_LEGACY_STREAM)
        lk_line_words(line, " stream=legacy");
    else if (stream != LK_MOCK_NO_STREAM)
        put_number(line, " stream=s", (uint64_t)stream);
}

void lk_line_place(lk_text *line, lk_trace_place place)
{
    if (!place.buffer) {
        lk_line_words(line, "host");
        return;
    }
    if (place.symbol) {
        lk_line_words(line, "@");
        lk_line_words(line, place.symbol);
    } else {
        put_number(line, "b", place.buffer);
    }
    if (place.offset)
        put_signed(line, "+", place.offset);
}

uint64_t lk_trace_reach(uint64_t buffer_bytes)
{
    enum { LEAST = 64 << 10, MOST = 64 << 20 };
    return buffer_bytes < MOST ? (buffer_bytes + LEAST - 1) / LEAST * LEAST : MOST;
}

void lk_line_object(lk_text *line, lk_mock_op_kind op, const char *kind, unsigned number)
{
    lk_text_printf(line, "%s %s %c%u", op == LK_OP_CREATE ? "create" : "destroy", kind,
                   strcmp(kind, "graph-exec") == 0 ? 'x' : kind[0], number);
}

void lk_line_order(lk_text *line, lk_mock_op_kind op, int stream, unsigned object)
{
    static const char *const verbs[] = {[LK_OP_HOST_FUNCTION] = "host-function",
                                        [LK_OP_GRAPH_LAUNCH] = "graph-launch",
                                        [LK_OP_EVENT_RECORD] = "record",
                                        [LK_OP_EVENT_WAIT] = "wait",
                                        [LK_OP_SYNC] = "sync"};
    lk_line_words(line, verbs[op]);
    if (object)
        put_number(line, op == LK_OP_GRAPH_LAUNCH ? " x" : " e", object);
    put_stream(line, stream);
}

void lk_line_memory(lk_text *line, unsigned buffer, const char *kind, uint64_t bytes, int stream)
{
    put_number(line, kind ? "alloc b" : "free b", buffer);
    if (kind)
        lk_text_printf(line, " kind=%s bytes=%" PRIu64, kind, bytes);
    put_stream(line, stream);
}

void lk_line_profiler(lk_text *line, const char *action)
{
    lk_text_printf(line, "profiler %s", action);
}

void lk_line_failure(lk_text *line, const char *call, int result)
{
    lk_text_printf(line, "failed %s result=%d", call, result);
}

void lk_line_library_call(lk_text *line, const char *call, int stream)
{
    lk_text_printf(line, "call %s", call);
    put_stream(line, stream);
}

void lk_line_transfer(lk_text *line, const lk_traced_transfer *transfer)
{
    static const char *const verbs[] = {[LK_OP_UPLOAD] = "upload",
                                        [LK_OP_DOWNLOAD] = "download",
                                        [LK_OP_COPY] = "copy",
                                        [LK_OP_MEMSET] = "memset"};
    const size_t *box = transfer->box;
    lk_line_words(line, verbs[transfer->op]);
    put_stream(line, transfer->stream);
    if (transfer->op == LK_OP_MEMSET) {
        lk_text_printf(line, " value=0x%0*x", 2 * (int)transfer->element_bytes,
                       transfer->value & UINT32_MAX >> (32 - 8 * transfer->element_bytes));
    } else {
        lk_line_words(line, " from=");
        lk_line_place(line, transfer->from);
    }
    lk_line_words(line, " to=");
    lk_line_place(line, transfer->to);
    put_number(line, " bytes=", box[0] * box[1] * box[2]);
    if (box[1] * box[2] != 1)
        put_triple(line, " box=", box[0], box[1], box[2]);
    if (transfer->blocking)
        lk_line_words(line, " blocking=yes");
}

/* As a C literal: "1.0", "0.5f". */
static void put_real(lk_text *line, double value, bool single)
{
    static struct known_real {
        uint64_t bits;
        char text[LK_REAL_TEXT];
    } recent[2][REAL_TEXTS];
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    struct known_real *known = &recent[single][lk_hash(&bits, sizeof bits) % REAL_TEXTS];
    if (known->bits != bits || !known->text[0]) {
        known->bits = bits;
        lk_format_real(known->text, value, single);
        const size_t length = strlen(known->text);
        (void)snprintf(known->text + length, sizeof known->text - length, "%s%s",
                       strpbrk(known->text, ".en") ? "" : ".0",
                       single && isfinite(value) ? "f" : "");
    }
    lk_line_words(line, known->text);
}

/* False if the word, which leads to `place`, is no address. */
static bool put_pointer(lk_text *line, lk_trace_place place, uint64_t word)
{
    if (!place.buffer && !lk_looks_like_host_address(word))
        return false;
    lk_line_place(line, place);
    return true;
}

static bool counts(const lk_traced_launch *launch, uint32_t at, bool former)
{
    return former ? launch->is_read[at] != LK_PARAM_UNREAD : launch->is_read[at] == LK_PARAM_USED;
}

/* Four bytes at a time. Bytes that the kernel does not use may be padding, and show as zeros, or as
 * "_" for a whole word. */
static void put_struct(lk_text *line, const lk_traced_launch *launch, const lk_ptx_param *param,
                       bool former)
{
    const unsigned char *params = launch->params;
    lk_trace_place (*locate)(uint64_t) = former ? launch->locate : launch->look_up;
    const bool in_full = param->size <= LISTED_STRUCT_BYTES;
    const uint32_t end = param->offset + param->size;
    uint64_t checksum = 0;
    lk_line_words(line, "{");
    for (uint32_t at = param->offset; at < end;) {
        uint64_t pointer = 0;
        /* Leftovers in the padding behind a narrow member may make it look like a pointer. */
        if (at % sizeof pointer == 0 && at + sizeof pointer <= end && counts(launch, at, former) &&
            (former || counts(launch, at + 4, false)))
            memcpy(&pointer, params + at, sizeof pointer);
        if (pointer && put_pointer(line, locate(pointer), pointer)) {
            lk_line_words(line, ",");
            at += sizeof pointer;
            continue;
        }
        uint32_t word = 0;
        bool used = false;
        for (unsigned byte = 0; byte < sizeof word && at < end; byte++, at++) {
            word |= counts(launch, at, former) ? (uint32_t)params[at] << 8 * byte : 0;
            used |= counts(launch, at, former);
        }
        checksum = (checksum ^ word) * UINT64_C(0x100000001b3) + 1;
        if (in_full && used)
            put_digits(line, "0x", word, 16);
        if (in_full)
            lk_line_words(line, used ? "," : "_,");
    }
    if (!in_full)
        put_digits(line, "sum:", checksum, 16);
    else if (!line->failed && param->size > 0)
        line->length--;
    lk_line_words(line, "}");
}

static void put_scalar(lk_text *line, const lk_traced_launch *launch, const lk_ptx_param *param,
                       bool former)
{
    lk_trace_place (*locate)(uint64_t) = former ? launch->locate : launch->look_up;
    union {
        uint64_t bits;
        double real;
        float single;
    } value = {0};
    memcpy(&value, launch->params + param->offset, param->size);
    const uint64_t sign = UINT64_C(1) << (8 * param->size - 1);
    if (param->kind == LK_PARAM_FLOAT && param->size == sizeof(float))
        put_real(line, value.single, true);
    else if (param->kind == LK_PARAM_FLOAT && param->size == sizeof(double))
        put_real(line, value.real, false);
    else if (param->size != sizeof value || !put_pointer(line, locate(value.bits), value.bits))
        put_signed(line, "", (int64_t)((value.bits ^ sign) - sign));
}

static void put_arguments(lk_text *line, const lk_traced_launch *launch, bool former)
{
    lk_line_words(line, "(");
    for (uint32_t i = 0; i < launch->signature->param_count; i++) {
        const lk_ptx_param *param = &launch->signature->params[i];
        if (i > 0)
            lk_line_words(line, ",");
        (lk_param_is_struct(param) ? put_struct : put_scalar)(line, launch, param, former);
    }
    lk_line_words(line, ")");
}

void lk_line_launch(lk_text *line, const lk_traced_launch *launch)
{
    lk_line_words(line, "launch ");
    lk_text_append(line, launch->name, strnlen(launch->name, NAME_BYTES));
    put_stream(line, launch->stream);
    put_triple(line, " grid=", launch->grid[0], launch->grid[1], launch->grid[2]);
    put_triple(line, " block=", launch->block[0], launch->block[1], launch->block[2]);
    if (launch->shared_bytes)
        put_number(line, " shared=", launch->shared_bytes);
    lk_line_words(line, launch->cooperative ? " cooperative=yes args=" : " args=");
    bool has_struct = false;
    for (uint32_t i = 0; i < launch->signature->param_count; i++)
        has_struct |= lk_param_is_struct(&launch->signature->params[i]);
    const size_t start = line->length;
    put_arguments(line, launch, !has_struct);
    if (!has_struct)
        return;
    const size_t end = line->length;
    lk_line_words(line, LK_TRACE_FORMER);
    const size_t again = line->length;
    put_arguments(line, launch, true);
    if (!line->failed && line->length - again == end - start &&
        memcmp(line->data + start, line->data + again, end - start) == 0)
        line->data[line->length = end] = '\0';
}

void lk_line_drop_former(char *line)
{
    char *word = strstr(line, ")" LK_TRACE_FORMER "(");
    const char *rest = word ? strchr(word + 1, ')') : NULL;
    if (rest)
        memmove(word, rest, strlen(rest) + 1);
}

void lk_traced_name(lk_text *name, const char *symbol)
{
    char *plain = lk_demangle(symbol);
    if (plain) {
        size_t end = strlen(plain);
        for (int depth = 0; end > 0 && (depth > 0 || !plain[end]);) { /* drops the parameters */
            end--;
            depth += (plain[end] == ')') - (plain[end] == '(');
        }
        plain[end] = '\0';
        symbol = lk_starts_with(plain, "void ") ? plain + 5 : plain;
    }
    lk_line_words(name, symbol);
    free(plain);
}
