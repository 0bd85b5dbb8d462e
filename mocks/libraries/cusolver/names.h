/* cuSOLVER has a function for each type of a routine, or one for any type, and beside each another
 * that gives the size of its workspace. */
#pragma once

#include "libraries/dense/routine.h"

enum { INTERNAL_ERROR = 7 };

int lk_give_work_size(lk_request *request);
int lk_check_problem(lk_request *request);

#define WORK work.at, work_size
#define INFO USE(info, OUT | CODE | IF_GIVEN, ARRAY)

/* `name` is that for real numbers, and `other` that for complex ones. */
#define FOR_ALL(name, other, routine, arguments)                                                   \
    DENSE_ENTRY(cusolverDnS##name, routine, S, arguments, false)                                   \
    DENSE_ENTRY(cusolverDnD##name, routine, D, arguments, false)                                   \
    DENSE_ENTRY(cusolverDnC##other, routine, C, arguments, false)                                  \
    DENSE_ENTRY(cusolverDnZ##other, routine, Z, arguments, false)
#define PLAIN(name, other) FOR_ALL(name, other, name, name##_arguments)
#define FORM(name, other, routine, ...)                                                            \
    static const lk_argument name##_form[] = LK_ARGUMENT_LIST(__VA_ARGS__);                        \
    FOR_ALL(name, other, routine, name##_form)
#define SIZE_OF(name, ...)                                                                         \
    LK_ENTRY(cusolverDn##name##_bufferSize, QUERY, lk_give_work_size, __VA_ARGS__, out)
#define SIZE(name, other, ...)                                                                     \
    SIZE_OF(S##name, __VA_ARGS__)                                                                  \
    SIZE_OF(D##name, __VA_ARGS__) SIZE_OF(C##other, __VA_ARGS__) SIZE_OF(Z##other, __VA_ARGS__)

/* The functions for any type. Their second argument is a set of options. */
#define GENERIC(name, routine, ...)                                                                \
    DENSE_ENTRY(cusolverDnX##name, routine, GIVEN, LK_ARGUMENTS(handle, _, __VA_ARGS__), true)
#define GENERIC_SIZE(name, ...)                                                                    \
    LK_ENTRY_WITH(cusolverDnX##name##_bufferSize, QUERY, lk_give_work_size,                        \
                  LK_ARGUMENTS(handle, _, __VA_ARGS__, out, host_bytes), .wide = true)
#define TYPED_A a.type, a.at, a.ld
#define BOTH_WORKSPACES compute, WORK, _, _, info.at
