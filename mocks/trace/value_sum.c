#include "trace/value_sum.h"

#include <lockstep/pointwise.h>
#include <string.h>

/* SplitMix64's finaliser. It is one to one, so a change to one word always changes a sum. */
static inline uint64_t mix(uint64_t x)
{
    return lk_mix64(x - LK_MIX64_INCREMENT);
}

static uint64_t sum_of_name(const char *name)
{
    uint64_t sum = 0;
    for (; *name; name++)
        sum = mix(sum + (unsigned char)*name);
    return sum;
}

uint64_t lk_value_sum_of_buffer(const char *name, uint64_t sum)
{
    return sum ? mix(sum + sum_of_name(name)) : 0;
}

static uint64_t name_address(const lk_value_source *source, uint64_t word)
{
    lk_value_buffer buffer;
    return source->locate(source->context, word, &buffer)
               ? sum_of_name(buffer.name) + (word - buffer.address)
               : word;
}

static inline uint64_t load(const lk_value_source *source, const void *bytes, uint64_t at,
                            uint64_t size)
{
    uint64_t word = 0;
    if (size - at < sizeof word) {
        memcpy(&word, (const char *)bytes + at, size - at);
        return word;
    }
    memcpy(&word, (const char *)bytes + at, sizeof word);
    return word - source->lowest <= source->highest - source->lowest ? name_address(source, word)
                                                                     : word;
}

void lk_value_replace_addresses(const lk_value_source *source, void *bytes, uint64_t size)
{
    for (uint64_t at = 0; at + sizeof at <= size; at += sizeof at) {
        const uint64_t word = load(source, bytes, at, size);
        memcpy((char *)bytes + at, &word, sizeof word);
    }
}

/* The bytes of `word` that `mask` has, at their place. */
static inline uint64_t sum_of_word(uint64_t offset, uint64_t word, uint64_t mask)
{
    return mix((word & mask) + (offset + 1) * LK_MIX64_INCREMENT + (~mask ? mix(~mask) : 0));
}

/* A byte of ones for each of eight bits. */
static inline uint64_t spread(uint64_t bits)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    return (((bits * ones & UINT64_C(0x8040201008040201)) + 0x7f * ones) >> 7 & ones) * 0xff;
}

void lk_value_sum_add(lk_value_sum *sum, const lk_value_source *source,
                      const lk_value_stretch *stretch)
{
    const uint64_t size = stretch->size;
    const bool counts_stores = source->knows_stores || !stretch->before;
    uint64_t stored = 0, changed = 0, begin = size, end = 0;
    for (uint64_t at = 0; at < size; at += sizeof at) {
        const uint64_t bits = stretch->stored ? stretch->stored[at / 64] >> at % 64 & 0xff : 0xff;
        if (!bits)
            continue;
        const uint64_t word = load(source, stretch->after, at, size);
        const uint64_t other = stretch->before ? word ^ load(source, stretch->before, at, size) : 0;
        if (!other && !counts_stores)
            continue;
        const uint64_t offset = stretch->offset + at;
        const uint64_t mask = bits == 0xff ? UINT64_MAX : spread(bits);
        const uint64_t halves =
            ((uint32_t)other ? UINT32_MAX : 0) | (other >> 32 ? ~(uint64_t)UINT32_MAX : 0);
        const uint64_t whole = sum_of_word(offset, word, mask);
        stored += whole;
        changed += !other ? 0 : halves == mask ? whole : sum_of_word(offset, word, halves);
        begin = at < begin ? at : begin;
        end = at + sizeof at;
    }
    sum->stored += stored;
    sum->changed += changed;
    if (!end)
        return;
    end = stretch->offset + (end < size ? end : size);
    begin += stretch->offset;
    sum->begin = sum->end && sum->begin < begin ? sum->begin : begin;
    sum->end = sum->end > end ? sum->end : end;
}
