/* For arithmetic that is written once and compiled both as C and as device code. */
#ifndef LOCKSTEP_POINTWISE_H
#define LOCKSTEP_POINTWISE_H

#include <stdint.h>

#ifdef __CUDACC__
#define LK_POINTWISE static __device__ __forceinline__
#define LK_UNROLL _Pragma("unroll")
#else
#define LK_POINTWISE static inline __attribute__((always_inline, unused))
#define LK_UNROLL _Pragma("GCC unroll 16")
#endif

/* Compiles a host function for several processors and picks one at run time. fma() rounds once in
 * all of them, so only the speed differs. An OpenMP region must call such a function: its own body
 * is not cloned. */
#if defined(__x86_64__) && !defined(__clang__)
#define LK_CPU_CLONES __attribute__((target_clones("default", "arch=x86-64-v3", "arch=x86-64-v4")))
#else
#define LK_CPU_CLONES
#endif

#define LK_MIX64_INCREMENT 0x9e3779b97f4a7c15U

/* What the SplitMix64 generator draws from `state`; also a hash of it. */
LK_POINTWISE uint64_t lk_mix64(uint64_t state)
{
    uint64_t z = state + LK_MIX64_INCREMENT;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

#endif
