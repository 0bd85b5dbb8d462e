/* The whole-warp version of each instruction against its scalar one. The suite `ptx` holds both
 * against a GPU. */
#include "rig.h"

#include "ptx/read/decoder.h"
#include "ptx/semantics/formats.h"

#include <fenv.h>
#include <inttypes.h>
#include <lockstep/random.h>

enum { ROUNDS = 200 };

/* Bits that are special as an integer or as a floating-point number of either width. */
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
                                        {0x8000, 0x80000000}};
    if (lk_random_below(random, 3) == 0)
        return lk_random_next(random) >>
               (lk_random_below(random, 2) ? 0 : lk_random_below(random, 64));
    const uint64_t edge = edges[lk_random_below(random, LK_COUNT(edges))][wide];
    return edge + (lk_random_below(random, 2) ? 0 : lk_random_below(random, 5) - 2);
}

static void compare_once(const lk_op *op, const char *mnemonic, lk_random *random)
{
    uint64_t lanes[4][WARP_SIZE] = {0}, in[WARP_SIZE][4] = {0};
    for (unsigned i = 1; i <= op->sources; i++) {
        const lk_operand source = op->operand[i];
        const size_t size = source.wide ? 8 : 4;
        for (size_t lane = 0; lane < WARP_SIZE; lane++) {
            const uint64_t value = source.type == TYPE_PRED ? 0 - lk_random_below(random, 2)
                                                            : awkward(random, source.wide);
            memcpy((char *)lanes[i] + lane * size, &value, size);
            in[lane][i - 1] = extend(value, source.type);
        }
    }
    op->vector(lanes[0], lanes[1], lanes[2], lanes[3], &lk_one_warp);
    const lk_operand result = op->operand[0];
    for (size_t lane = 0; lane < WARP_SIZE; lane++) {
        uint64_t want[4] = {0}, got = 0;
        fesetround(lk_host_rounding(op->rounding));
        op->scalar(op, in[lane], want);
        fesetround(FE_TONEAREST);
        memcpy(&got, (char *)lanes[0] + lane * (result.wide ? 8 : 4), result.wide ? 8 : 4);
        if (extend(got, result.type) != extend(want[0], result.type))
            fail_msg("%s of %" PRIx64 ", %" PRIx64 ", %" PRIx64 " is %" PRIx64 " or %" PRIx64,
                     mnemonic, in[lane][0], in[lane][1], in[lane][2], got, want[0]);
    }
}

/* Gives the operands the types that the reader would. */
static lk_op decode(lk_ptx_module *module, const char *text)
{
    lk_lexer lexer = lk_lexer_start(text, 1, NULL);
    const lk_mnemonic mnemonic = lk_read_mnemonic(&lexer, module);
    lk_op op = mnemonic.op;
    assert_non_null(mnemonic.form);
    for (const char *letter = mnemonic.form ? mnemonic.form->operands : "";
         *letter && *letter != '?'; letter++) {
        if (*letter == '|') {
            letter++;
            continue;
        }
        const lk_ptx_type type = lk_operand_type(&op, *letter);
        op.operand[*letter >= 'a' ? 0 : ++op.sources] =
            (lk_operand){0, type_bytes(type) == 8, (uint8_t)type};
    }
    return op;
}

static void whole_warp_versions_give_the_scalar_bits(void **state)
{
    rig *r = *state;
    lk_random random = {5};
    rig_load_body(r, "", "");
    for (const lk_vector_entry *entry = lk_vector_versions; entry->mnemonics; entry++) {
        for (const char *at = entry->mnemonics; *at; at += strcspn(at, " "), at += *at == ' ') {
            const lk_op op = decode(r->module, at);
            assert_true(op.vector == entry->function);
            for (unsigned round = 0; round < ROUNDS; round++)
                compare_once(&op, at, &random);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {RIG_TEST(whole_warp_versions_give_the_scalar_bits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
