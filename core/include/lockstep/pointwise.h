/* For arithmetic that is written once and compiled both as C and as device code. */
#ifndef LOCKSTEP_POINTWISE_H
#define LOCKSTEP_POINTWISE_H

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

#endif
