#include "recorder/parity/nudge.h"

#include "control/containers.h"

#include <ctype.h>
#include <internal/convert.h>
#include <inttypes.h>
#include <stdio.h>

#define BLANKS " \t\r\n"

typedef struct {
    const char *start;
    int length;
} span;

typedef struct {
    unsigned bits;      /* 32 or 64; 0 for an instruction that is left alone */
    double relative;    /* in all but sines */
    double absolute;    /* for each unit of the argument, if it `grows` */
    bool grows, is_sum; /* of an atomic sum it is the operand that moves */
} freedom;

static bool has(const char *opcode, const char *part)
{
    return strstr(opcode, part) != NULL;
}

/* Fusing a product leaves out half an ULP of rounding, and these move it by one or two. The other
 * bounds are those of the PTX ISA. `opcode` ends in a dot. */
static freedom freedom_of(const char *opcode)
{
    const unsigned bits = has(opcode, ".f32.") ? 32 : has(opcode, ".f64.") ? 64 : 0;
    const double ulp = bits == 32 ? 0x1p-23 : 0x1p-52;
    const bool is_rounded =
        has(opcode, ".rn.") || has(opcode, ".rz.") || has(opcode, ".rm.") || has(opcode, ".rp.");
    if (lk_starts_with(opcode, "mul.") && !is_rounded)
        return (freedom){bits, .relative = ulp};
    if ((lk_starts_with(opcode, "atom.") || lk_starts_with(opcode, "red.")) &&
        has(opcode, ".add.") && !has(opcode, ".v") && !has(opcode, "hint"))
        return (freedom){bits, ulp, .is_sum = true};
    if (!has(opcode, ".approx."))
        return (freedom){0};
    if (lk_starts_with(opcode, "sin.") || lk_starts_with(opcode, "cos."))
        return (freedom){bits, .absolute = 0x1p-21, .grows = true};
    if (lk_starts_with(opcode, "lg2."))
        return (freedom){bits, 2 * ulp, .absolute = 0x1p-22};
    return (freedom){bits, .relative = lk_starts_with(opcode, "tanh.")      ? 0x1p-11
                                       : bits == 64 && has(opcode, ".ftz.") ? 0x1p-20
                                                                            : 2 * ulp};
}

static void put_real(lk_text *out, unsigned bits, double value)
{
    const union {
        double real;
        uint64_t bits;
    } wide = {value};
    const union {
        float real;
        uint32_t bits;
    } narrow = {(float)value};
    if (bits == 64)
        lk_text_printf(out, "0d%016" PRIx64, wide.bits);
    else
        lk_text_printf(out, "0f%08" PRIx32, narrow.bits);
}

static void put_choice(lk_text *out, unsigned bits, double up, double down)
{
    lk_text_printf(out, "selp.f%u %%lk_by,", bits);
    put_real(out, bits, up);
    lk_text_printf(out, ",");
    put_real(out, bits, down);
    lk_text_printf(out, ",%%lk_up;");
}

/* Moves %lk_value. The sign is the top bit of a product with the seed. */
static void put_nudge(lk_text *out, freedom allowed, uint64_t place)
{
    const unsigned bits = allowed.bits;
    lk_text_printf(
        out,
        ".reg .b%u %%lk_hash,%%lk_seed;.reg .pred %%lk_up;mov.b%u %%lk_hash,%%lk_value;"
        "xor.b%u %%lk_hash,%%lk_hash,0x%" PRIx64 ";ld.const.u%u %%lk_seed,[" LK_NUDGE_SEED
        "];mul.lo.u%u %%lk_hash,%%lk_hash,%%lk_seed;setp.lt.s%u %%lk_up,%%lk_hash,0;",
        bits, bits, bits, lk_hash(&place, sizeof place) >> (65 - bits), bits, bits, bits);
    if (allowed.relative > 0) {
        put_choice(out, bits, 1 + allowed.relative, 1 - allowed.relative);
        lk_text_printf(out, "mul.rn.f%u %%lk_value,%%lk_value,%%lk_by;", bits);
    }
    if (allowed.absolute > 0) {
        put_choice(out, bits, allowed.absolute, -allowed.absolute);
        if (allowed.grows)
            lk_text_printf(out, "fma.rn.f32 %%lk_by,%%lk_by,%%lk_size,%%lk_by;");
        lk_text_printf(out, "add.rn.f%u %%lk_value,%%lk_value,%%lk_by;", bits);
    }
}

/* All that is added stays on the instruction's lines. */
static void put_instruction(lk_text *out, span guard, span opcode, span operands, freedom allowed)
{
    const unsigned bits = allowed.bits;
    const char *end = operands.start + operands.length;
    const char *first = memchr(operands.start, ',', (size_t)operands.length);
    const char *last = memrchr(operands.start, ',', (size_t)operands.length);
    const uint64_t place = out->length;
    lk_text_printf(out, "{.reg .f%u %%lk_value,%%lk_by,%%lk_size;", bits);
    if (allowed.is_sum) {
        lk_text_printf(out, "mov.f%u %%lk_value,%.*s;", bits, (int)(end - last - 1), last + 1);
        put_nudge(out, allowed, place);
        lk_text_printf(out, "%.*s %.*s,%%lk_value;}", guard.length, guard.start,
                       (int)(last - opcode.start), opcode.start);
        return;
    }
    if (allowed.grows)
        lk_text_printf(out, "abs.f32 %%lk_size,%.*s;", (int)(end - last - 1), last + 1);
    lk_text_printf(out, "%.*s %%lk_value%.*s;", opcode.length, opcode.start, (int)(end - first),
                   first);
    put_nudge(out, allowed, place);
    lk_text_printf(out, "%.*s mov.f%u %.*s,%%lk_value;}", guard.length, guard.start, bits,
                   (int)(first - operands.start), operands.start);
}

/* Returns the end of the instruction that it has replaced, or NULL. */
static const char *replace(const char *at, lk_text *out)
{
    const span guard = {at, *at == '@' ? (int)strcspn(at, BLANKS) : 0};
    at += guard.length;
    at += strspn(at, BLANKS);
    const span opcode = {at, (int)strcspn(at, BLANKS ";")};
    char name[96];
    (void)snprintf(name, sizeof name, "%.*s.", opcode.length, at);
    const freedom allowed = freedom_of(name);
    at += opcode.length;
    const span operands = {at, allowed.bits ? (int)strcspn(at, ";") : 0};
    if (!allowed.bits || !at[operands.length] || !memchr(at, ',', (size_t)operands.length))
        return NULL;
    put_instruction(out, guard, opcode, operands, allowed);
    return at + operands.length + 1;
}

static size_t token_length(const char *at)
{
    const char *close = lk_starts_with(at, "/*") ? strstr(at, "*/") : NULL;
    if (close)
        return (size_t)(close - at) + 2;
    if (lk_starts_with(at, "//") || lk_starts_with(at, ".address_size"))
        return strcspn(at, "\n");
    if (*at == '"')
        return 1 + strcspn(at + 1, "\"\n") + (at[1 + strcspn(at + 1, "\"\n")] == '"');
    return strspn(at, BLANKS ";{}") ?: strcspn(at + 1, BLANKS ";{}\"/") + 1;
}

void lk_nudge_ptx(const char *ptx, lk_text *nudged)
{
    for (const char *at = ptx; *at;) {
        const char *after = *at == '@' || islower((unsigned char)*at) ? replace(at, nudged) : NULL;
        if (after) {
            at = after;
            continue;
        }
        const size_t length = token_length(at);
        if (lk_starts_with(at, ".address_size"))
            lk_text_printf(nudged, ".address_size 64 .const .align 8 .u64 " LK_NUDGE_SEED ";");
        else
            lk_text_append(nudged, at, length);
        at += length;
    }
    lk_must(!nudged->failed);
}
