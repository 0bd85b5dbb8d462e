/* The whole-warp version of each instruction against its scalar one. The suite `ptx` holds both
 * against a GPU. */
#include "rig.h"

#include "ptx/read/decoder.h"
#include "ptx/semantics/warp_wide.h"

#include <fenv.h>
#include <inttypes.h>
#include <lockstep/random.h>
#include <stdio.h>

enum { ROUNDS = 400 };

/* Bits that are special as an integer or as a floating-point number of any width. */
static uint64_t awkward(lk_random *random, bool wide)
{
    static const uint64_t edges[][2] = {{0, 0},
                                        {0x80000000, 0x8000000000000000},
                                        {0x7f800000, 0x7ff0000000000000},
                                        {0xff800000, 0xfff0000000000000},
                                        {0x7fc00000, 0x7ff8000000000000},
                                        {0x3f800000, 0x3ff0000000000000},
                                        {0x00800000, 0x0010000000000000},
                                        {0x4f000000, 0x41e0000000000000},
                                        {32, 0x100000000},
                                        {64, 64},
                                        {0x7c007c00, 0x0010000000000000},
                                        {0x04000080, 0x4330000000000000},
                                        {0x477ff000, 0x43f0000000000000},
                                        {0x4a800000, 0x0020000020000000},
                                        {0x3f808000, 0x8080},
                                        {0x8000, 0x80000000}};
    if (lk_random_below(random, 3) == 0)
        return lk_random_next(random) >>
               (lk_random_below(random, 2) ? 0 : lk_random_below(random, 64));
    const uint64_t edge = edges[lk_random_below(random, LK_COUNT(edges))][wide];
    return edge + (lk_random_below(random, 2) ? 0 : lk_random_below(random, 5) - 2);
}

/* One unusual lane may send its warp another way, so in some warps the lanes are all alike. */
static void compare_once(const lk_op *op, const char *mnemonic, bool alike, lk_random *random)
{
    uint64_t lanes[4][WARP_SIZE] = {0}, in[WARP_SIZE][4] = {0};
    for (unsigned i = 1; i <= op->sources; i++) {
        const lk_operand source = op->operand[i];
        const size_t size = source.wide ? 8 : 4;
        uint64_t value = 0;
        for (size_t lane = 0; lane < WARP_SIZE; lane++) {
            if (lane == 0 || !alike)
                value = source.type == TYPE_PRED ? 0 - lk_random_below(random, 2)
                                                 : awkward(random, source.wide);
            memcpy((char *)lanes[i] + lane * size, &value, size);
            in[lane][i - 1] = extend(value, source.type);
        }
    }
    const lk_operand result = op->operand[0];
    const bool in_place = result.wide == op->operand[1].wide && lk_random_below(random, 2);
    memcpy(lanes[0], lanes[1], sizeof lanes[0]);
    op->vector(lanes[0], lanes[!in_place], lanes[2], lanes[3], &lk_one_warp);
    for (size_t lane = 0; lane < WARP_SIZE; lane++) {
        uint64_t want[4] = {0}, got = 0;
        fesetround(is_directed(op) ? lk_host_rounding(op->rounding) : FE_TONEAREST);
        op->scalar(op, in[lane], want);
        fesetround(FE_TONEAREST);
        memcpy(&got, (char *)lanes[0] + lane * (result.wide ? 8 : 4), result.wide ? 8 : 4);
        if (extend(got, result.type) != extend(want[0], result.type))
            fail_msg("%s of %" PRIx64 ", %" PRIx64 ", %" PRIx64 " is %" PRIx64 " or %" PRIx64,
                     mnemonic, in[lane][0], in[lane][1], in[lane][2], got, want[0]);
    }
}

static lk_operand operand_of(unsigned type)
{
    return (lk_operand){0, type_bytes(type) == 8, (uint8_t)type};
}

/* The instruction of a version, with all its operands of another type if that is not the version's.
 */
static lk_op instruction_of(const lk_vector_version *version, unsigned type)
{
    lk_op op = op_of_version(version);
    op.scalar = version->scalar;
    op.source_type = (uint8_t)type;
    op.type = version->type ? version->type : (uint8_t)type;
    op.operand[0] = operand_of(version->result == version->source ? type : version->result);
    for (unsigned i = 1; i <= op.sources; i++)
        op.operand[i] = operand_of(version->last && i == op.sources ? version->last : type);
    op.vector = lk_vector_for(&op);
    return op;
}

/* A version is chosen before the operands are read, so all forms with its function must have as
 * many sources. */
static void check_source_count(const lk_vector_version *version)
{
    const lk_form *const lists[] = {lk_integer_forms, lk_bit_forms, lk_float_forms,
                                    lk_compare_forms, lk_convert_forms};
    for (size_t list = 0; list < LK_COUNT(lists); list++) {
        for (const lk_form *form = lists[list]; form->name; form++) {
            const char *sources = form->operands + strcspn(form->operands, "ASTUW");
            if (form->scalar == version->scalar)
                assert_int_equal(strcspn(sources, "?"), version->sources);
        }
    }
}

static void whole_warp_versions_give_the_scalar_bits(void **state)
{
    const lk_vector_version *const *const lists[] = {lk_integer_versions, lk_bit_versions,
                                                     lk_float_versions, lk_compare_versions,
                                                     lk_convert_versions};
    lk_random random = {5};
    for (size_t list = 0; list < LK_COUNT(lists); list++) {
        for (const lk_vector_version *const *each = lists[list]; *each; each++) {
            check_source_count(*each);
            EACH_LANE (type, (*each)->also | 1U << (*each)->source) {
                const lk_op op = instruction_of(*each, type);
                char name[64];
                (void)snprintf(name, sizeof name, "version %td of list %zu, for %s,",
                               each - lists[list], list, lk_ptx_types[type].name);
                assert_true(op.vector == (*each)->vector);
                for (unsigned round = 0; round < ROUNDS; round++)
                    compare_once(&op, name, round % 2, &random);
            }
        }
    }
    (void)state;
}

static lk_op decoded(rig *r, const char *mnemonic)
{
    lk_lexer lexer = lk_lexer_start(mnemonic, 1, NULL);
    return lk_read_mnemonic(&lexer, r->module).op;
}

static void common_instructions_have_whole_warp_versions(void **state)
{
    static const char *const mnemonics[] = {"add.s16",
                                            "mad.lo.s32",
                                            "mul.wide.s32",
                                            "rem.u32",
                                            "shr.b64",
                                            "selp.f64",
                                            "and.pred",
                                            "setp.ne.s16",
                                            "setp.ltu.ftz.f32",
                                            "fma.rn.f64",
                                            "div.full.ftz.f32",
                                            "sqrt.approx.f32",
                                            "cvt.rzi.s32.f32",
                                            "cvt.rn.f32.f64",
                                            "cvta.to.global.u64",
                                            "fma.rn.f16x2",
                                            "add.bf16",
                                            "setp.neu.f16",
                                            "cvt.rn.f16.f32",
                                            "cvt.rn.bf16x2.f32",
                                            "brev.b32",
                                            "clz.b64",
                                            "bfind.shiftamt.u32",
                                            "shf.r.wrap.b32",
                                            "prmt.b32",
                                            "bmsk.clamp.b32",
                                            "min.s16",
                                            "mul24.lo.s32",
                                            "dp4a.s32.s32",
                                            "tanh.approx.f32"};
    rig *r = *state;
    rig_load_body(r, "", "");
    for (size_t i = 0; i < LK_COUNT(mnemonics); i++)
        if (!decoded(r, mnemonics[i]).vector)
            fail_msg("%s has none", mnemonics[i]);
}

static uint64_t result_of(const lk_op *op, uint64_t a, uint64_t b)
{
    uint64_t out[2];
    op->scalar(op, (const uint64_t[]){a, b, 0, 0}, out);
    return extend(out[0], op->type);
}

/* Just below, at and just above the middle between each two neighbours. */
static void halves_are_rounded_once(void **state)
{
    (void)state;
    for (unsigned type = TYPE_F16; type <= TYPE_BF16; type++) {
        for (uint32_t bits = 0; bits + 1 < infinity_bits(type); bits++) {
            const double middle = (lk_float_value(bits, type) + lk_float_value(bits + 1, type)) / 2;
            assert_int_equal(lk_float_bits(nextafter(middle, 0), type, 0), bits);
            assert_int_equal(lk_float_bits(middle, type, 0), bits + bits % 2);
            assert_int_equal(lk_float_bits(-nextafter(middle, HUGE_VAL), type, 0), 0x8001 + bits);
        }
    }
}

static void approximations_are_rounded_as_the_library_does(void **state)
{
    static const struct {
        const char *mnemonic;
        double (*function)(double);
    } cases[] = {{"sin.approx.f32", sin},
                 {"cos.approx.f32", cos},
                 {"lg2.approx.f32", log2},
                 {"tanh.approx.f32", tanh}};
    lk_random random = {7};
    rig_load_body(*state, "", "");
    for (size_t i = 0; i < LK_COUNT(cases); i++) {
        const lk_op op = decoded(*state, cases[i].mnemonic);
        for (unsigned round = 0; round < 20000; round++) {
            const uint32_t a = (uint32_t)awkward(&random, false);
            assert_int_equal(
                result_of(&op, a, 0),
                lk_float_bits(cases[i].function(lk_float_value(a, TYPE_F32)), TYPE_F32, 0));
        }
    }
}

static void the_greater_of_two_nans_is_a_nan(void **state)
{
    rig_load_body(*state, "", "");
    const lk_op op = decoded(*state, "max.f32");
    assert_int_equal(result_of(&op, 0x7fc00000, 0x7f800001), F32_NAN);
}

static void a_narrow_conversion_fills_a_wider_register(void **state)
{
    uint32_t lanes[WARP_SIZE] = {0x12345678};
    rig_load_body(*state, "", "");
    decoded(*state, "cvt.u16.u32").vector(lanes, lanes, lanes, lanes, &lk_one_warp);
    assert_int_equal(lanes[0], 0x5678);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(whole_warp_versions_give_the_scalar_bits),
                                       RIG_TEST(common_instructions_have_whole_warp_versions),
                                       cmocka_unit_test(halves_are_rounded_once),
                                       RIG_TEST(approximations_are_rounded_as_the_library_does),
                                       RIG_TEST(the_greater_of_two_nans_is_a_nan),
                                       RIG_TEST(a_narrow_conversion_fills_a_wider_register)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
