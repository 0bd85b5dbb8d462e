#include "ptx/lanes.h"

const lk_type_facts lk_ptx_types[TYPE_COUNT] = {
    [TYPE_NONE] = {"", 4},        [TYPE_PRED] = {".pred", 4},   [TYPE_B8] = {".b8", 1},
    [TYPE_B16] = {".b16", 2},     [TYPE_B32] = {".b32", 4},     [TYPE_B64] = {".b64", 8},
    [TYPE_B128] = {".b128", 16},  [TYPE_U8] = {".u8", 1},       [TYPE_U16] = {".u16", 2},
    [TYPE_U32] = {".u32", 4},     [TYPE_U64] = {".u64", 8},     [TYPE_S8] = {".s8", 1},
    [TYPE_S16] = {".s16", 2},     [TYPE_S32] = {".s32", 4},     [TYPE_S64] = {".s64", 8},
    [TYPE_U16X2] = {".u16x2", 4}, [TYPE_S16X2] = {".s16x2", 4}, [TYPE_F16] = {".f16", 2},
    [TYPE_BF16] = {".bf16", 2},   [TYPE_F16X2] = {".f16x2", 4}, [TYPE_BF16X2] = {".bf16x2", 4},
    [TYPE_F32X2] = {".f32x2", 8}, [TYPE_F32] = {".f32", 4},     [TYPE_F64] = {".f64", 8},
};

#define FOUR_BITS(first) 1U << (first), 2U << (first), 4U << (first), 8U << (first)

#define ALL_BITS                                                                                   \
    FOUR_BITS(0), FOUR_BITS(4), FOUR_BITS(8), FOUR_BITS(12), FOUR_BITS(16), FOUR_BITS(20),         \
        FOUR_BITS(24), FOUR_BITS(28)

const uint32_t lk_lane_bits[WARP_SIZE] = {ALL_BITS};
const uint64_t lk_wide_lane_bits[WARP_SIZE] = {ALL_BITS};
