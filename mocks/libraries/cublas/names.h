/* cuBLAS has a function for each type of a routine, and another of each with sizes of 64 bits. */
#pragma once

#include "libraries/dense/routine.h"

extern const lk_routine lk_gemm;

#define BOTH_WIDTHS(name, routine, type, arguments)                                                \
    DENSE_ENTRY(cublas##name, routine, type, arguments, false)                                     \
    DENSE_ENTRY(cublas##name##_64, routine, type, arguments, true)

/* The two functions of one precision each. */
#define PAIR(single_name, double_name, routine, single, double_)                                   \
    BOTH_WIDTHS(single_name, routine, single, routine##_arguments)                                 \
    BOTH_WIDTHS(double_name, routine, double_, routine##_arguments)
#define FOR_REAL(name, routine) PAIR(S##name, D##name, routine, S, D)
#define FOR_COMPLEX(name, routine) PAIR(C##name, Z##name, routine, C, Z)
#define FOR_ALL(name, routine) FOR_REAL(name, routine) FOR_COMPLEX(name, routine)

/* Another form of a routine, with arguments of its own. */
#define FORM(name, routine, ...)                                                                   \
    static const lk_argument name##_form[] = LK_ARGUMENT_LIST(__VA_ARGS__);                        \
    BOTH_WIDTHS(S##name, routine, S, name##_form)                                                  \
    BOTH_WIDTHS(D##name, routine, D, name##_form)                                                  \
    BOTH_WIDTHS(C##name, routine, C, name##_form)                                                  \
    BOTH_WIDTHS(Z##name, routine, Z, name##_form)
#define TYPED_FORM(name, routine, type, ...)                                                       \
    static const lk_argument name##_form[] = LK_ARGUMENT_LIST(__VA_ARGS__);                        \
    BOTH_WIDTHS(name, routine, type, name##_form)

#define ALPHA USE(alpha, IN, SCALAR)
#define BETA USE(beta, IN, SCALAR)
