/* Marsaglia's XORWOW, L'Ecuyer's MRG32k3a and Philox4x32-10 of Salmon and others, seeded as cuRAND
 * seeds them. The first two are linear, so a jump is a power of the matrix of one step. */
#include "libraries/curand/engine.h"

#include <string.h>

/* ---- XORWOW: five words of shift register, and a counter ---- */

enum { REGISTER_WORDS = 5, REGISTER_BITS = 160, COUNTER_STEP = 362437, XORWOW_LANE_LOG = 67 };

typedef struct {
    lk_lane image[REGISTER_BITS]; /* of each bit */
} bit_matrix;

static void xorwow_step(lk_lane *lane, uint32_t *out)
{
    uint32_t *w = lane->word;
    const uint32_t oldest = w[0] ^ w[0] >> 2, newest = w[4];
    memmove(w, w + 1, 4 * sizeof *w);
    w[4] = newest ^ newest << 4 ^ oldest ^ oldest << 1;
    w[5] += COUNTER_STEP;
    *out = w[4] + w[5];
}

static lk_lane apply_bits(const bit_matrix *matrix, lk_lane lane)
{
    lk_lane sum = {.word[5] = lane.word[5]};
    for (int w = 0; w < REGISTER_WORDS; w++)
        for (uint32_t bits = lane.word[w]; bits; bits &= bits - 1)
            for (int i = 0; i < REGISTER_WORDS; i++)
                sum.word[i] ^= matrix->image[32 * w + __builtin_ctz(bits)].word[i];
    return sum;
}

static void xorwow_seed(lk_lane *lanes, size_t count, uint64_t seed, uint64_t steps)
{
    const uint32_t low = 1099087573U * ((uint32_t)seed ^ 0xaad26b49U);
    const uint32_t high = 2591861531U * ((uint32_t)(seed >> 32) ^ 0xf7dcefddU);
    lanes[0] = (lk_lane){{123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high,
                          5783321 + low, 6615241 + low + high + COUNTER_STEP * (uint32_t)steps}};
    bit_matrix jump = {0};
    for (int bit = 0; bit < REGISTER_BITS; bit++) {
        jump.image[bit].word[bit / 32] = 1U << bit % 32;
        xorwow_step(&jump.image[bit], &(uint32_t){0});
    }
    for (int power = 0; power < XORWOW_LANE_LOG; power++, steps >>= 1) {
        if (steps & 1)
            lanes[0] = apply_bits(&jump, lanes[0]);
        const bit_matrix half = jump;
        for (int bit = 0; bit < REGISTER_BITS; bit++)
            jump.image[bit] = apply_bits(&half, half.image[bit]);
    }
    for (size_t i = 1; i < count; i++)
        lanes[i] = apply_bits(&jump, lanes[i - 1]);
}

/* ---- MRG32k3a: two recurrences of three words ---- */

#define M1 UINT64_C(4294967087)
#define M2 UINT64_C(4294944443)
enum { A12 = 1403580, A13 = 810728, A21 = 527612, A23 = 1370589, MRG_LANE_LOG = 76 };

typedef struct {
    lk_lane image[3]; /* of each word of both recurrences */
} word_matrix;

static void mrg_step(lk_lane *lane, uint32_t *out)
{
    const uint32_t *w = lane->word;
    const uint32_t first = (uint32_t)((A12 * (uint64_t)w[1] + A13 * (M1 - w[0])) % M1);
    const uint32_t second = (uint32_t)((A21 * (uint64_t)w[5] + A23 * (M2 - w[3])) % M2);
    *lane = (lk_lane){{w[1], w[2], first, w[4], w[5], second}};
    *out = first - second + (first <= second ? (uint32_t)M1 : 0);
}

static lk_lane apply_words(const word_matrix *matrix, lk_lane lane)
{
    lk_lane product;
    for (int i = 0; i < 3; i++) {
        uint64_t first = 0, second = 0;
        for (int j = 0; j < 3; j++) {
            first += (uint64_t)matrix->image[j].word[i] * lane.word[j] % M1;
            second += (uint64_t)matrix->image[j].word[3 + i] * lane.word[3 + j] % M2;
        }
        product.word[i] = (uint32_t)(first % M1);
        product.word[3 + i] = (uint32_t)(second % M2);
    }
    return product;
}

static void mrg_seed(lk_lane *lanes, size_t count, uint64_t seed, uint64_t steps)
{
    const uint64_t salted = seed ^ UINT64_C(0xaaaaaaaa55555555);
    for (int i = 0; i < 6; i++) {
        const uint64_t factor = !seed ? 1 : i % 2 ? salted >> 32 : salted & UINT32_MAX;
        lanes[0].word[i] = (uint32_t)(12345 * factor % (i < 3 ? M1 : M2));
    }
    word_matrix jump = {0};
    for (int i = 0; i < 3; i++) {
        jump.image[i].word[i] = jump.image[i].word[3 + i] = 1;
        mrg_step(&jump.image[i], &(uint32_t){0});
    }
    for (int power = 0; power < MRG_LANE_LOG; power++, steps >>= 1) {
        if (steps & 1)
            lanes[0] = apply_words(&jump, lanes[0]);
        const word_matrix half = jump;
        for (int i = 0; i < 3; i++)
            jump.image[i] = apply_words(&half, half.image[i]);
    }
    for (size_t i = 1; i < count; i++)
        lanes[i] = apply_words(&jump, lanes[i - 1]);
}

/* ---- Philox: a counter of four words, and a key of two ---- */

static void philox_step(lk_lane *lane, uint32_t *out)
{
    lk_lane x = *lane;
    for (int round = 0; round < 10; round++) {
        const uint32_t *w = x.word;
        const uint64_t p = UINT64_C(0xd2511f53) * w[0], q = UINT64_C(0xcd9e8d57) * w[2];
        x = (lk_lane){{(uint32_t)(q >> 32) ^ w[1] ^ w[4], (uint32_t)q,
                       (uint32_t)(p >> 32) ^ w[3] ^ w[5], (uint32_t)p, w[4] + 0x9e3779b9,
                       w[5] + 0xbb67ae85}};
    }
    memcpy(out, x.word, 4 * sizeof *out);
    if (++lane->word[0] == 0)
        lane->word[1]++;
}

static void philox_seed(lk_lane *lanes, size_t count, uint64_t seed, uint64_t steps)
{
    for (size_t i = 0; i < count; i++)
        lanes[i] = (lk_lane){{(uint32_t)steps, (uint32_t)(steps >> 32), (uint32_t)i, 0,
                              (uint32_t)seed, (uint32_t)(seed >> 32)}};
}

const lk_engine lk_xorwow = {4096, xorwow_seed, xorwow_step, 1};
const lk_engine lk_mrg32k3a = {81920, mrg_seed, mrg_step, 1};
const lk_engine lk_philox = {65536, philox_seed, philox_step, 4};
