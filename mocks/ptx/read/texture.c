/* The instructions on textures and surfaces. One that moves a surface's bytes becomes two: the
 * first finds their address, and the second is an ordinary load or store. */
#include "ptx/read/decoder.h"
#include "ptx/semantics/sampling.h"

/* Takes the next part of a mnemonic if it is in the list, and gives its place there; else -1. */
static int take(lk_lexer *part, const char *const *list)
{
    for (int i = 0; list[i]; i++)
        if (lk_lexer_accept(part, list[i]))
            return i;
    return -1;
}

#define TAKE(part, ...) take(part, (const char *const[]){__VA_ARGS__, NULL})

static bool take_shape(lk_lexer *part, lk_op *op)
{
    const int place = TAKE(part, ".1d", ".2d", ".3d", ".a1d", ".a2d", ".cube", ".acube");
    op->texture.shape = (uint8_t)(LK_SHAPE_1D + place);
    return place >= 0;
}

static bool take_type(lk_lexer *part, const char *allowed, uint8_t *type)
{
    *type = (uint8_t)lk_lexer_type(part);
    const bool fits = lk_name_in(part->token, allowed);
    lk_lexer_next(part);
    return fits;
}

static unsigned coordinate_count(const lk_op *op)
{
    return shape_axes(op->texture.shape) + shape_has_layers(op->texture.shape);
}

/* A list of at least `count`, of which any further ones are dropped. */
static void read_list(lk_decoder *decoder, bool results, unsigned count, lk_ptx_type type,
                      lk_operand *out)
{
    lk_lexer *lexer = &decoder->lexer;
    const bool braced = lk_lexer_accept(lexer, "{");
    unsigned found = 0;
    do {
        const lk_operand operand = (results ? lk_read_result : lk_read_source)(decoder, type);
        if (found < count)
            out[found++] = operand;
    } while (braced && !decoder->unsupported && lk_lexer_accept(lexer, ","));
    decoder->unsupported |= found < count || (braced && !lk_lexer_accept(lexer, "}"));
}

/* Sparse results, samplers, offsets and comparisons are where something else stands. */
static bool goes_on_with(lk_decoder *decoder, const char *mark)
{
    decoder->unsupported = decoder->unsupported || !lk_lexer_accept(&decoder->lexer, mark);
    return !decoder->unsupported;
}

/* [handle, {coordinates}], as the sources of `op`. */
static void read_place(lk_decoder *decoder, lk_op *op, unsigned coordinates)
{
    lk_operand *sources = op->operand + op->results;
    op->sources = (uint8_t)(1 + coordinates);
    if (goes_on_with(decoder, "["))
        sources[0] = lk_read_source(decoder, TYPE_U64);
    if (coordinates && goes_on_with(decoder, ","))
        read_list(decoder, false, coordinates, (lk_ptx_type)op->source_type, sources + 1);
    goes_on_with(decoder, "]");
    decoder->unsupported |= !sources[0].wide;
    for (unsigned i = 1; i <= coordinates; i++)
        decoder->unsupported |= sources[i].wide;
}

static bool read_fetch(lk_decoder *decoder, lk_lexer *part, lk_op *op, bool gathers)
{
    const int variant =
        gathers ? TAKE(part, ".r", ".g", ".b", ".a") : TAKE(part, ".base", ".level", ".grad");
    op->texture.action = (uint8_t)(gathers       ? TEXTURE_GATHER
                                   : variant < 0 ? TEXTURE_FETCH
                                                 : TEXTURE_FETCH + variant);
    op->texture.option = gathers ? (uint8_t)variant : 0;
    op->results = 4;
    if ((gathers && variant < 0) || !take_shape(part, op) || !lk_lexer_accept(part, ".v4") ||
        !take_type(part, ".u32 .s32 .f32", &op->type) ||
        !take_type(part, variant > 0 || gathers ? ".f32" : ".s32 .f32", &op->source_type))
        return false;
    const bool at_level = op->texture.action == TEXTURE_AT_LEVEL;
    const bool cube = op->texture.shape >= LK_SHAPE_CUBE, whole = op->source_type == TYPE_S32;
    if (op->results + 1 + coordinate_count(op) + at_level > MAX_OPERANDS || (cube && whole) ||
        (gathers && op->texture.shape != LK_SHAPE_2D))
        return false;
    if (whole && op->texture.shape == LK_SHAPE_1D)
        op->texture.shape = LK_SHAPE_LINEAR;
    read_list(decoder, true, op->results, (lk_ptx_type)op->type, op->operand);
    goes_on_with(decoder, ",");
    read_place(decoder, op, coordinate_count(op));
    if (at_level && goes_on_with(decoder, ","))
        op->operand[op->results + op->sources++] = lk_read_source(decoder, TYPE_F32);
    for (int i = 0; i < 2 && op->texture.action == TEXTURE_BY_GRADIENTS; i++)
        if (goes_on_with(decoder, ",")) /* they only choose among the levels of a mipmap */
            read_list(decoder, false, 0, TYPE_F32, NULL);
    for (unsigned i = 0; i < op->results; i++)
        decoder->unsupported |= op->operand[i].wide;
    if (cube)
        decoder->code->inexact |= LK_PTX_APPROXIMATE;
    return true;
}

static bool read_query(lk_decoder *decoder, lk_lexer *part, lk_op *op, bool of_surface)
{
    const int axis = TAKE(part, ".width", ".height", ".depth");
    if (axis < 0 || !take_type(part, ".b32", &op->type))
        return false;
    op->texture.action = of_surface ? SURFACE_SIZE : TEXTURE_SIZE;
    op->texture.option = (uint8_t)axis;
    op->operand[op->results++] = lk_read_result(decoder, TYPE_U32);
    goes_on_with(decoder, ",");
    read_place(decoder, op, 0);
    return true;
}

/* Fills in the instruction that finds the address, and the access that follows it. */
static bool read_transfer(lk_decoder *decoder, lk_lexer *part, lk_op *op, lk_op *access, bool loads)
{
    if (!lk_lexer_accept(part, ".b") || !take_shape(part, op) || op->texture.shape >= LK_SHAPE_CUBE)
        return false;
    (void)TAKE(part, ".ca", ".cg", ".cs", ".cv", ".wb", ".wt");
    op->elements = (uint8_t)(1 << (TAKE(part, ".v2", ".v4") + 1));
    if (!take_type(part, ".b8 .b16 .b32 .b64", &op->type) ||
        op->elements * type_bytes(op->type) > LK_MOST_TEXEL_BYTES)
        return false;
    const int outside = TAKE(part, ".trap", ".clamp", ".zero");
    op->texture.action = loads ? SURFACE_LOAD : SURFACE_STORE;
    op->texture.option = (uint8_t)(outside < 0 ? OUTSIDE_TRAP : outside);
    op->source_type = TYPE_S32;
    op->operand[op->results++] = lk_new_register(decoder, TYPE_U64);
    if (outside == OUTSIDE_ZERO)
        op->operand[op->results++] = lk_new_register(decoder, TYPE_PRED);

    *access = (lk_op){.kind = loads ? OP_LOAD : OP_STORE,
                      .guard = outside == OUTSIDE_ZERO ? GUARD_IF : op->guard,
                      .guard_at = outside == OUTSIDE_ZERO ? op->operand[1].at : op->guard_at,
                      .results = loads ? op->elements : 0,
                      .sources = (uint8_t)(loads ? 1 : 1 + op->elements),
                      .flags = loads ? FLAG_NON_COHERENT : 0,
                      .type = op->type,
                      .source_type = op->type,
                      .space = SPACE_GLOBAL,
                      .elements = op->elements,
                      .texture = op->texture};
    access->operand[access->results] = op->operand[0];
    if (loads) {
        read_list(decoder, true, op->elements, (lk_ptx_type)op->type, access->operand);
        goes_on_with(decoder, ",");
    }
    read_place(decoder, op, coordinate_count(op));
    if (!loads && goes_on_with(decoder, ","))
        read_list(decoder, false, op->elements, (lk_ptx_type)op->type, access->operand + 1);
    return true;
}

static void copy(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    (void)op;
    out[0] = in[0];
}

static void emit_zero(lk_decoder *decoder, lk_operand result, const lk_op *guarded)
{
    lk_emit(decoder, &(lk_op){.kind = OP_SCALAR,
                              .scalar = copy,
                              .flow = FLOW_MOVED,
                              .guard = guarded->guard,
                              .guard_at = guarded->guard_at,
                              .results = 1,
                              .sources = 1,
                              .operand = {result, lk_constant_operand(decoder, 0,
                                                                      (lk_ptx_type)result.type)}});
}

bool lk_read_texture_instruction(lk_decoder *decoder, lk_lexer mnemonic, const lk_op *guarded)
{
    lk_op op = {.kind = OP_TEXTURE, .guard = guarded->guard, .guard_at = guarded->guard_at};
    lk_op access = {0};
    const int name = TAKE(&mnemonic, "tex", "tld4", "txq", "suq", "suld", "sust");
    const bool second = name % 2;
    decoder->unsupported = false;
    const bool known = name >= 4   ? read_transfer(decoder, &mnemonic, &op, &access, !second)
                       : name >= 2 ? read_query(decoder, &mnemonic, &op, second)
                                   : name >= 0 && read_fetch(decoder, &mnemonic, &op, second);
    if (!known || mnemonic.kind == TOKEN_DOTTED || !goes_on_with(decoder, ";"))
        return false;
    const bool skips = access.elements && op.texture.option == OUTSIDE_ZERO;
    if (skips && op.guard)
        emit_zero(decoder, op.operand[1], &(lk_op){0});
    lk_emit(decoder, &op);
    for (unsigned i = 0; skips && i < access.results; i++)
        emit_zero(decoder, access.operand[i], guarded);
    if (access.elements)
        lk_emit(decoder, &access);
    return true;
}
