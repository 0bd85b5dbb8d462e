/* Code that uses the widest vectors of the processor it runs on. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Compiles a function for each vector width; the loader picks one. */
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12 &&                                \
    !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define LK_WIDEST_VECTORS                                                                          \
    __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define LK_WIDEST_VECTORS
#endif

#ifdef __clang__
#define LK_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define LK_INDEPENDENT _Pragma("GCC ivdep")
#endif

enum { LINE_BYTES = 64 };

typedef unsigned char lk_chunk __attribute__((vector_size(32), aligned(1), may_alias));

/* memset to zero, by a call: for a few hundred bytes, the compiler's own way is several times
 * slower. */
static inline void *lk_clear_bytes(void *bytes, size_t size)
{
    __asm__("" : "+r"(size));
    return memset(bytes, 0, size);
}

/* memcpy for 1, 2, 4 or 8 bytes. */
static inline void lk_copy_word(void *to, const void *from, size_t size)
{
    if (size == 4)
        memcpy(to, from, 4);
    else if (size == 8)
        memcpy(to, from, 8);
    else if (size == 2)
        memcpy(to, from, 2);
    else
        memcpy(to, from, 1);
}

/* Of 1, 2, 4 or 8 aligned bytes. With a constant size, loops of these vectorise. */
static inline uint64_t lk_word_at(const void *at, size_t size)
{
    return size == 8   ? *(const uint64_t *)at
           : size == 4 ? *(const uint32_t *)at
           : size == 2 ? *(const uint16_t *)at
                       : *(const uint8_t *)at;
}

static inline void lk_set_word(void *at, size_t size, uint64_t word)
{
    if (size == 8)
        *(uint64_t *)at = word;
    else if (size == 4)
        *(uint32_t *)at = (uint32_t)word;
    else if (size == 2)
        *(uint16_t *)at = (uint16_t)word;
    else
        *(uint8_t *)at = (uint8_t)word;
}

static inline void lk_copy_ends(unsigned char *to, const unsigned char *from, size_t size,
                                size_t each)
{
    memcpy(to, from, each);
    memcpy(to + size - each, from + size - each, each);
}

/* A cache line's worth, in whatever vectors the caller has. */
static inline void lk_copy_line(unsigned char *to, const unsigned char *from)
{
    typedef uint32_t word __attribute__((aligned(1), may_alias));
    _Pragma("GCC unroll 1") LK_INDEPENDENT for (size_t i = 0; i < LINE_BYTES / sizeof(word);
                                                i++)((word *)to)[i] = ((const word *)from)[i];
}

/* memcpy for a few hundred bytes at most, without the cost of a call. */
static inline void lk_copy_short(unsigned char *to, const unsigned char *from, size_t size)
{
    if (size < sizeof(lk_chunk)) {
        if (size == 4)
            memcpy(to, from, 4);
        else if (size >= 16)
            lk_copy_ends(to, from, size, 16);
        else if (size >= 8)
            lk_copy_ends(to, from, size, 8);
        else
            memcpy(to, from, size);
        return;
    }
    if (size < LINE_BYTES) {
        *(lk_chunk *)to = *(const lk_chunk *)from;
        *((lk_chunk *)(to + size) - 1) = *((const lk_chunk *)(from + size) - 1);
        return;
    }
    const size_t last = size - LINE_BYTES;
    for (size_t at = 0; at < last; at += LINE_BYTES) {
        lk_copy_line(to + at, from + at);
        __asm__ volatile("" ::: "memory"); /* or the compiler makes a call of memcpy of the loop */
    }
    lk_copy_line(to + last, from + last);
}
