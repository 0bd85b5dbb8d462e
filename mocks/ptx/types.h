/* PTX's types and state spaces, and where the spaces appear among generic addresses. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { WARP_SIZE = 32, MAX_SHARED_BYTES = 228 * 1024 };

typedef enum {
    TYPE_NONE,
    TYPE_PRED,
    TYPE_B8,
    TYPE_B16,
    TYPE_B32,
    TYPE_B64,
    TYPE_B128,
    TYPE_U8,
    TYPE_U16,
    TYPE_U32,
    TYPE_U64,
    TYPE_S8,
    TYPE_S16,
    TYPE_S32,
    TYPE_S64,
    TYPE_U16X2,
    TYPE_S16X2,
    TYPE_F16,
    TYPE_BF16,
    TYPE_F16X2,
    TYPE_BF16X2,
    TYPE_F32X2,
    TYPE_F32,
    TYPE_F64,
    TYPE_COUNT
} lk_ptx_type;

typedef struct {
    const char *name;
    unsigned bytes;
} lk_type_facts;

/* In sight of the compiler, so that code for one type knows its size. */
static const lk_type_facts lk_ptx_types[TYPE_COUNT] = {
    [TYPE_NONE] = {"", 4},        [TYPE_PRED] = {".pred", 4},   [TYPE_B8] = {".b8", 1},
    [TYPE_B16] = {".b16", 2},     [TYPE_B32] = {".b32", 4},     [TYPE_B64] = {".b64", 8},
    [TYPE_B128] = {".b128", 16},  [TYPE_U8] = {".u8", 1},       [TYPE_U16] = {".u16", 2},
    [TYPE_U32] = {".u32", 4},     [TYPE_U64] = {".u64", 8},     [TYPE_S8] = {".s8", 1},
    [TYPE_S16] = {".s16", 2},     [TYPE_S32] = {".s32", 4},     [TYPE_S64] = {".s64", 8},
    [TYPE_U16X2] = {".u16x2", 4}, [TYPE_S16X2] = {".s16x2", 4}, [TYPE_F16] = {".f16", 2},
    [TYPE_BF16] = {".bf16", 2},   [TYPE_F16X2] = {".f16x2", 4}, [TYPE_BF16X2] = {".bf16x2", 4},
    [TYPE_F32X2] = {".f32x2", 8}, [TYPE_F32] = {".f32", 4},     [TYPE_F64] = {".f64", 8},
};

typedef enum {
    SPACE_GENERIC,
    SPACE_GLOBAL,
    SPACE_CONST,
    SPACE_SHARED,
    SPACE_LOCAL,
    SPACE_PARAM,
    SPACE_FRAME, /* the parameters of a call, kept in local memory at fixed places */
    SPACE_REG
} lk_ptx_space;

/* Shared, local and parameter addresses have 32 bits, and each space has a window above all of
 * global memory. Constant memory is global memory that cannot be written. */
#define WINDOW_BASE (UINT64_C(1) << 56)
#define WINDOW_OF(space) (WINDOW_BASE + ((uint64_t)(space) << 32))
#define FUNCTION_WINDOW WINDOW_OF(16)
#define GRID_WORKSPACE WINDOW_OF(17)
#define HEAP_WINDOW WINDOW_OF(256)

/* Each thread of a block has a slot among the local addresses, so that a pointer to another's
 * memory shows. Its first byte is in the middle. Likewise, each parameter of a kernel has a slot,
 * within which it stands at its offset among them all. */
enum { LOCAL_SLOT_SHIFT = 21, LOCAL_START = 1 << 20, PARAM_SLOT_SHIFT = 17, PARAM_START = 1 << 15 };

/* Each shared variable starts a slot of its own, far larger than any, so that an index past its end
 * cannot land in its neighbour. */
enum { SHARED_SLOT_SHIFT = 18, SHARED_SLOT_LIMIT = 1 << (32 - SHARED_SLOT_SHIFT) };
enum { SHARED_SLOT_RESERVED = 1, SHARED_SLOT_DYNAMIC, SHARED_SLOT_FIRST_STATIC };

static inline unsigned type_bytes(unsigned type)
{
    return lk_ptx_types[type].bytes;
}
static inline unsigned type_bits(unsigned type)
{
    return 8 * type_bytes(type);
}
static inline bool type_is_signed(unsigned type)
{
    return type >= TYPE_S8 && type <= TYPE_S64;
}
static inline bool type_is_float(unsigned type)
{
    return type >= TYPE_F16;
}

static inline uint64_t low_bits(unsigned count)
{
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

/* The low `count` bits, at least one, with the highest of them copied upwards. */
static inline uint64_t sign_extend(uint64_t value, unsigned count)
{
    const uint64_t sign = (low_bits(count) >> 1) + 1;
    return ((value & low_bits(count)) ^ sign) - sign;
}

/* A value of `type` widened to 64 bits, whatever lay above it. */
static inline uint64_t extend(uint64_t value, unsigned type)
{
    return type_is_signed(type) ? sign_extend(value, type_bits(type))
                                : value & low_bits(type_bits(type));
}

static inline uint64_t round_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) / alignment * alignment;
}

static inline float f32_from_bits(uint64_t bits)
{
    const uint32_t low = (uint32_t)bits;
    float value;
    memcpy(&value, &low, sizeof value);
    return value;
}

static inline double f64_from_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t f32_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline uint64_t f64_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}
