/* From an instruction's name and modifiers to its form. */
#include "ptx/read/decoder.h"

#include <internal/list.h>

#define MEMORY_TYPES ".b8 .u8 .s8 " TYPES_BITS TYPES_INTEGER TYPES_FLOAT
#define SCOPES ".cta .cluster .gpu .sys "
#define CACHING                                                                                    \
    ".ca .cg .cs .lu .cv .wb .wt .nc .L1::evict_normal .L1::evict_unchanged .L1::evict_first "     \
    ".L1::evict_last .L1::no_allocate .L2::64B .L2::128B .L2::256B .L2::cache_hint "               \
    ".L2::evict_normal .L2::evict_first .L2::evict_last "
#define ACCESS                                                                                     \
    ".global .shared .shared::cta .local .param .param::entry .param::func .v2 .v4 .v8 .weak "     \
    ".volatile .relaxed .mmio " SCOPES CACHING
#define ATOMIC                                                                                     \
    ".global .shared .shared::cta .relaxed .acquire .release .acq_rel .and .or .xor .add .inc "    \
    ".dec .min .max .noftz .v2 .v4 .L2::cache_hint " SCOPES
#define ATOMIC_TYPES TYPES_BITS ".u32 .u64 .s32 .s64 " TYPES_FLOAT TYPES_HALF

#define SHARED ".shared .shared::cta "
#define PHASED SHARED ".relaxed .cta .cluster "

static const lk_form machine_forms[] = {
    {"ld", MEMORY_TYPES, ACCESS ".const .acquire", "vM", NULL, OP_LOAD},
    {"ldu", MEMORY_TYPES, ".global .v2 .v4", "vM", NULL, OP_LOAD},
    {"st", MEMORY_TYPES, ACCESS ".release", "MV", NULL, OP_STORE},
    {"atom", ATOMIC_TYPES, ATOMIC ".exch", "vMV", NULL, OP_ATOMIC},
    {"atom", TYPES_BITS, ATOMIC ".cas", "tMTT", NULL, OP_ATOMIC},
    {"red", ATOMIC_TYPES, ATOMIC, "MV", NULL, OP_ATOMIC},
    {"membar", "", ".cta .gl .sys", "", NULL, OP_FENCE},
    {"fence", "", ".sc .acq_rel .acquire .release " SCOPES, "", NULL, OP_FENCE},
    {"fence.proxy", "", ".async .global .shared::cta .alias", "", NULL, OP_NOTHING},
    {"fence.mbarrier_init", "", ".release .cluster", "", NULL, OP_NOTHING},
    {"cp.async.ca", "", SHARED ".global " CACHING, "MGU?U", NULL, OP_COPY},
    {"cp.async.cg", "", SHARED ".global " CACHING, "MGU?U", NULL, OP_COPY},
    {"cp.async.bulk.shared::cluster", "", ".global .mbarrier::complete_tx::bytes", "MGUG", NULL,
     OP_COPY_BULK},
    {"cp.async.bulk.shared::cta", "", ".global .mbarrier::complete_tx::bytes", "MGUG", NULL,
     OP_COPY_BULK},
    {"cp.async.wait_group", "", "", "U", NULL, OP_COPY_GROUP},
    {"cp.async.wait_all", "", "", "", NULL, OP_COPY_GROUP},
    {"cp.async", "", ".commit_group", "", NULL, OP_COPY_GROUP},
    {"cp.async.mbarrier.arrive", ".b64", SHARED ".noinc", "M", NULL, OP_COPY_ARRIVE},
    {"mbarrier.inval", ".b64", SHARED, "M", NULL, OP_NOTHING},
    {"mbarrier", ".b64", PHASED ".init .expect_tx .complete_tx", "MU", NULL, OP_PHASED_BARRIER},
    {"mbarrier", ".b64", PHASED ".arrive .arrive_drop .expect_tx .noComplete .release", "tM?U",
     NULL, OP_PHASED_BARRIER},
    {"mbarrier", ".b64", PHASED ".test_wait .try_wait .parity .acquire", "pMT?U", NULL,
     OP_PHASED_BARRIER},
    {"prefetch", "", ".global .local .L1 .L2 .L2::evict_last .L2::evict_normal", "M", NULL,
     OP_NOTHING},
    {"prefetchu", "", ".L1", "M", NULL, OP_NOTHING},
    {"nanosleep", ".u32", "", "U", NULL, OP_NOTHING},
    {"griddepcontrol.launch_dependents", "", "", "", NULL, OP_NOTHING},
    {"griddepcontrol.wait", "", "", "", NULL, OP_AWAIT_KERNEL},
    {"bra", "", ".uni", "L", NULL, OP_BRANCH},
    {"brx.idx", "", ".uni", "", NULL, OP_BRANCH_TABLE},
    {"call", "", ".uni", "", NULL, OP_CALL},
    {"ret", "", ".uni", "", NULL, OP_RETURN},
    {"exit", "", "", "", NULL, OP_EXIT},
    {"trap", "", "", "", NULL, OP_TRAP},
    {"brkpt", "", "", "", NULL, OP_TRAP},
    {"bar.warp.sync", "", "", "U", NULL, OP_WARP_SYNC},
    {"bar", "", ".cta .sync .arrive", "U?U", NULL, OP_BARRIER},
    {"barrier", "", ".cta .sync .arrive .aligned", "U?U", NULL, OP_BARRIER},
    {"bar", ".u32 .pred", ".cta .red .popc .and .or", "tUP?P", NULL, OP_BARRIER},
    {"barrier", ".u32 .pred", ".cta .red .popc .and .or .aligned", "tUP?P", NULL, OP_BARRIER},
    {"activemask", ".b32", "", "u", NULL, OP_ACTIVE_MASK},
    {"shfl", ".b32", ".sync .up .down .bfly .idx", "u|pUUUU", NULL, OP_SHUFFLE},
    {"vote", ".pred .b32", ".sync .all .any .uni .ballot", "tPU", NULL, OP_VOTE},
    {"match", ".b32 .b64", ".any .all .sync", "u|pTU", NULL, OP_MATCH},
    {"redux", ".b32 .u32 .s32", ".sync .add .min .max .and .or .xor", "tTU", NULL, OP_REDUCE},
    {"elect.sync", "", "", "u|pU", NULL, OP_ELECT},
    {0}};

/* What a modifier sets. One that a form allows and that is not listed here has no effect. */
typedef struct {
    const char *names;
    uint32_t flags;
    uint8_t mode, rounding, compare, space, elements;
} meaning;

static const meaning meanings[] = {
    {".rn", .rounding = ROUND_NEAREST},
    {".rz", .rounding = ROUND_ZERO},
    {".rm", .rounding = ROUND_DOWN},
    {".rp", .rounding = ROUND_UP},
    {".rni", FLAG_INTEGRAL, .rounding = ROUND_NEAREST},
    {".rzi", FLAG_INTEGRAL, .rounding = ROUND_ZERO},
    {".rmi", FLAG_INTEGRAL, .rounding = ROUND_DOWN},
    {".rpi", FLAG_INTEGRAL, .rounding = ROUND_UP},
    {".eq", .compare = IS_EQUAL},
    {".ne", .compare = IS_LESS | IS_GREATER},
    {".lt", .compare = IS_LESS},
    {".le .ls", .compare = IS_LESS | IS_EQUAL},
    {".gt", .compare = IS_GREATER},
    {".ge .hs", .compare = IS_GREATER | IS_EQUAL},
    {".equ", .compare = IS_EQUAL | IS_UNORDERED},
    {".neu", .compare = IS_LESS | IS_GREATER | IS_UNORDERED},
    {".ltu", .compare = IS_LESS | IS_UNORDERED},
    {".leu", .compare = IS_LESS | IS_EQUAL | IS_UNORDERED},
    {".gtu", .compare = IS_GREATER | IS_UNORDERED},
    {".geu", .compare = IS_GREATER | IS_EQUAL | IS_UNORDERED},
    {".num", .compare = IS_LESS | IS_EQUAL | IS_GREATER},
    {".nan", .compare = IS_UNORDERED},
    {".lo", .mode = MODE_LO, .compare = IS_LESS},
    {".hi", .mode = MODE_HI, .compare = IS_GREATER},
    {".wide", .mode = MODE_WIDE},
    {".and", .mode = MODE_AND},
    {".or", .mode = MODE_OR},
    {".xor", .mode = MODE_XOR},
    {".add", .mode = MODE_ADD},
    {".inc", .mode = MODE_INC},
    {".dec", .mode = MODE_DEC},
    {".min", .mode = MODE_MIN},
    {".max", .mode = MODE_MAX},
    {".cas", .mode = MODE_CAS},
    {".exch", .mode = MODE_EXCH},
    {".popc", .mode = MODE_POPC},
    {".up", .mode = MODE_UP},
    {".down", .mode = MODE_DOWN},
    {".bfly", .mode = MODE_BFLY},
    {".idx", .mode = MODE_IDX},
    {".all", .mode = MODE_ALL},
    {".any", .mode = MODE_ANY},
    {".uni", .mode = MODE_UNI},
    {".ballot", .mode = MODE_BALLOT},
    {".f4e", .mode = MODE_F4E},
    {".b4e", .mode = MODE_B4E},
    {".rc8", .mode = MODE_RC8},
    {".ecl", .mode = MODE_ECL},
    {".ecr", .mode = MODE_ECR},
    {".rc16", .mode = MODE_RC16},
    {".finite", .mode = MODE_FINITE},
    {".infinite", .mode = MODE_INFINITE},
    {".number", .mode = MODE_NUMBER},
    {".notanumber", .mode = MODE_NOT_A_NUMBER},
    {".normal", .mode = MODE_NORMAL},
    {".subnormal", .mode = MODE_SUBNORMAL},
    {".l", .mode = MODE_LEFT},
    {".r", .mode = MODE_RIGHT},
    {".global", .space = SPACE_GLOBAL},
    {".const", .space = SPACE_CONST},
    {".shared .shared::cta .shared::cluster", .space = SPACE_SHARED},
    {".local", .space = SPACE_LOCAL},
    {".param .param::entry .param::func", .space = SPACE_PARAM},
    {".v2", .elements = 2},
    {".v4", .elements = 4},
    {".v8", .elements = 8},
    {".abs", .flags = FLAG_ABS},
    {".ftz", .flags = FLAG_FTZ},
    {".sat", .flags = FLAG_SAT},
    {".approx", .flags = FLAG_APPROX},
    {".full", .flags = FLAG_APPROX | FLAG_FULL},
    {".cc", .flags = FLAG_CARRY_OUT},
    {".relu", .flags = FLAG_RELU},
    {".NaN", .flags = FLAG_NAN},
    {".xorsign", .flags = FLAG_XORSIGN},
    {".satfinite", .flags = FLAG_SATFINITE},
    {".shiftamt", .flags = FLAG_SHIFT_AMOUNT},
    {".wrap", .flags = FLAG_WRAP},
    {".to", .flags = FLAG_TO},
    {".volatile .cv", .flags = FLAG_STRONG | FLAG_VOLATILE | FLAG_SYSTEM_SCOPE},
    {".relaxed .mmio", .flags = FLAG_STRONG},
    {".acquire .acq_rel", .flags = FLAG_STRONG | FLAG_ACQUIRE},
    {".release .acq_rel", .flags = FLAG_STRONG | FLAG_RELEASE},
    {".sys", .flags = FLAG_SYSTEM_SCOPE},
    {".nc", .flags = FLAG_NON_COHERENT},
    {".aligned", .flags = FLAG_ALIGNED},
    {".cta .cluster", .flags = FLAG_BLOCK_SCOPE},
    {".arrive .noinc", .flags = FLAG_ARRIVE | FLAG_RELEASE},
    {".arrive_drop", .flags = FLAG_ARRIVE | FLAG_RELEASE | FLAG_DROP},
    {".parity", .flags = FLAG_PARITY},
    {".commit_group", .mode = MODE_COMMIT},
    {".init", .mode = MODE_INIT},
    {".test_wait .try_wait", .mode = MODE_WAIT},
    {".expect_tx", .mode = MODE_EXPECT},
    {".complete_tx", .mode = MODE_COMPLETE},
    {".L2::cache_hint", .flags = FLAG_CACHE_HINT}};

static void apply_modifier(lk_name modifier, lk_op *op)
{
    for (size_t i = 0; i < LK_COUNT(meanings); i++) {
        const meaning *means = &meanings[i];
        if (!lk_name_in(modifier, means->names))
            continue;
        op->flags |= means->flags;
        op->mode = means->mode ? means->mode : op->mode;
        op->rounding = means->rounding ? means->rounding : op->rounding;
        op->compare = means->compare ? means->compare : op->compare;
        op->space = means->space ? means->space : op->space;
        op->elements = means->elements ? means->elements : op->elements;
    }
}

static bool fits(const lk_form *form, lk_name mnemonic, lk_op *op)
{
    const size_t length = strlen(form->name);
    if (length > mnemonic.length || memcmp(form->name, mnemonic.text, length) != 0 ||
        (length < mnemonic.length && mnemonic.text[length] != '.'))
        return false;
    *op = (lk_op){.kind = (uint8_t)form->kind, .scalar = form->scalar, .elements = 1};
    const char *end = mnemonic.text + mnemonic.length;
    for (lk_lexer part = lk_lexer_start(mnemonic.text + length, 0, NULL); part.token.text < end;
         lk_lexer_next(&part)) {
        const lk_ptx_type type = lk_lexer_type(&part);
        if (!lk_name_in(part.token, type ? form->types : form->modifiers) ||
            (type && op->source_type))
            return false;
        if (!type)
            apply_modifier(part.token, op);
        else if (op->type)
            op->source_type = (uint8_t)type;
        else
            op->type = (uint8_t)type;
    }
    /* The forms from before sm_70 have no member mask. */
    if ((op->kind == OP_SHUFFLE || op->kind == OP_VOTE) &&
        !memmem(mnemonic.text, mnemonic.length, ".sync", 5))
        return false;
    const bool two_types = strchr(form->operands, 'S') != NULL;
    if ((op->type != TYPE_NONE) != (form->types[0] != '\0') ||
        (op->source_type != TYPE_NONE) != two_types ||
        op->elements * type_bytes(op->type) > (op->kind == OP_ATOMIC ? 16 : 32))
        return false;
    if (!two_types)
        op->source_type = op->type;
    if (op->kind == OP_COPY || op->kind == OP_COPY_BULK) /* the space of the destination */
        op->space = SPACE_SHARED;
    if (op->kind == OP_PHASED_BARRIER || op->kind == OP_COPY_ARRIVE)
        op->flags |= FLAG_BLOCK_SCOPE;
    if (op->kind == OP_FENCE && !(op->flags & (FLAG_ACQUIRE | FLAG_RELEASE)))
        op->flags |= FLAG_ACQUIRE | FLAG_RELEASE;
    if (strcmp(form->name, "bar") == 0)
        op->flags |= FLAG_ALIGNED;
    if (strcmp(form->name, "ldu") == 0)
        op->flags |= FLAG_NON_COHERENT;
    return true;
}

/* What the checks need to know of an instruction's arithmetic. */
static void describe_flow(const lk_form *form, lk_op *op)
{
    static const struct {
        const char *names;
        uint8_t flow, controls, linearity;
        bool of_floats;
    } flows[] = {{"mov", .flow = FLOW_MOVED, 0, LINEAR_MOVE, true},
                 {"selp", .flow = FLOW_MOVED, 4, LINEAR_SELECT, true},
                 {"cvt", .flow = FLOW_MOVED, 0, LINEAR_MOVE},
                 {"cvta", .flow = FLOW_CARRIED, 0, LINEAR_MOVE},
                 {"prmt shf", .flow = FLOW_MOVED, 4},
                 {"bfe", .flow = FLOW_MOVED, 2 | 4},
                 {"bfi", .flow = FLOW_MOVED, 4 | 8},
                 {"shl", .flow = FLOW_SHIFTED, 2, LINEAR_SHIFT},
                 {"shr", .flow = FLOW_SHIFTED, 2, LINEAR_SHIFT_RIGHT},
                 {"szext", .flow = FLOW_SHIFTED, 2},
                 {"div", .linearity = LINEAR_DIVIDE},
                 {"rem", .linearity = LINEAR_REMAINDER},
                 {"min", .linearity = LINEAR_MINIMUM},
                 {"max", .linearity = LINEAR_MAXIMUM},
                 {"and", .flow = FLOW_AND, 0, LINEAR_AND},
                 {"or", .flow = FLOW_OR, 0, LINEAR_OR},
                 {"xor not", .flow = FLOW_XOR},
                 {"add", .flow = FLOW_CARRIED, 0, LINEAR_ADD},
                 {"sub", .flow = FLOW_CARRIED, 0, LINEAR_SUBTRACT},
                 {"mul mad", .flow = FLOW_CARRIED, 0, LINEAR_MULTIPLY},
                 {"setp", .flow = FLOW_EQUALITY, 4, LINEAR_COMPARE}};
    const bool floats = type_is_float(op->type) || type_is_float(op->source_type);
    if ((op->flags & (FLAG_SAT | FLAG_CARRY_OUT | FLAG_RELU)) ||
        (op->mode == MODE_HI && form->name[0] == 'm'))
        return;
    for (size_t i = 0; i < LK_COUNT(flows); i++) {
        if (lk_name_in((lk_name){form->name, strlen(form->name)}, flows[i].names) &&
            (flows[i].of_floats || !floats)) {
            op->flow = flows[i].flow;
            op->controls = flows[i].controls;
            op->linearity = flows[i].linearity;
        }
    }
}

/* The first words of the instructions of the PTX ISA that have no form here. Those on textures
 * and surfaces have a reader of their own. */
static const char other_instructions[] =
    "alloca applypriority bar barrier clusterlaunchcontrol cp createpolicy discard elect "
    "getctarank griddepcontrol isspacep istypep ldmatrix mapa mma movmatrix multimem pmevent "
    "setmaxnreg stackrestore stacksave stmatrix suld suq sured sust tcgen05 tensormap tex tld4 txq "
    "vabsdiff vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax vmax2 vmax4 vmin vmin2 vmin4 vset vset2 "
    "vset4 vshl vshr vsub vsub2 vsub4 wgmma wmma fabric clmad";

static lk_mnemonic decode(lk_name name)
{
    static const lk_form *const lists[] = {machine_forms,  lk_integer_forms, lk_bit_forms,
                                           lk_float_forms, lk_compare_forms, lk_convert_forms};
    const lk_name first = {name.text, strcspn(name.text, ". \t\r\n;")};
    lk_mnemonic mnemonic = {.exists = lk_name_in(first, other_instructions)};
    for (size_t list = 0; list < LK_COUNT(lists); list++) {
        for (const lk_form *form = lists[list]; form->name; form++) {
            mnemonic.exists |= strcspn(form->name, ".") == first.length &&
                               memcmp(form->name, first.text, first.length) == 0;
            if (fits(form, name, &mnemonic.op)) {
                mnemonic.exists = true;
                describe_flow(form, &mnemonic.op);
                mnemonic.form = form;
                mnemonic.op.vector = lk_vector_for(&mnemonic.op);
                return mnemonic;
            }
        }
    }
    return mnemonic;
}

lk_mnemonic lk_read_mnemonic(lk_lexer *lexer, lk_ptx_module *module)
{
    lk_name name = lk_lexer_word(lexer);
    for (; lexer->kind == TOKEN_DOTTED; lk_lexer_next(lexer))
        name.length = (size_t)(lexer->token.text - name.text) + lexer->token.length;
    const lk_symbol *known = lk_symbols_find(&module->mnemonic_names, name);
    if (known)
        return module->mnemonics[known->value];

    const lk_symbol symbol = {
        .name = name, .kind = SYMBOL_MNEMONIC, .value = (uint32_t)module->mnemonic_count};
    lk_mnemonic *added = lk_lexer_need(lexer, LK_APPEND(module->mnemonics, module->mnemonic_count));
    if (!added)
        return (lk_mnemonic){0};
    *added = decode(name);
    lk_lexer_need(lexer, lk_symbols_add(&module->mnemonic_names, symbol));
    return *added;
}
