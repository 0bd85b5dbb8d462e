#include "libraries/dense/cpu.h"

#include "libraries/common/cpu_library.h"

#include <string.h>

/* Every argument is an integer or a pointer, and a function ignores those that it does not take.
 * After its own, one of BLAS takes the lengths of its letters. */
enum { MOST_ARGUMENTS = 16 };
typedef intptr_t word;
#define FOUR(a, i) (a)[i], (a)[(i) + 1], (a)[(i) + 2], (a)[(i) + 3]
#define FOUR_WORDS word, word, word, word
#define CALL(type, function, a)                                                                    \
    ((type (*)(FOUR_WORDS, FOUR_WORDS, FOUR_WORDS, FOUR_WORDS))(function))(                        \
        FOUR(a, 0), FOUR(a, 4), FOUR(a, 8), FOUR(a, 12))

static void *find_routine(lk_task *task, const lk_request *request, bool of_lapack,
                          const char *name)
{
    static const char letters[] = {[TYPE_S] = 's', [TYPE_D] = 'd', [TYPE_C] = 'c', [TYPE_Z] = 'z'};
    char symbol[32], *end = stpcpy(symbol, of_lapack ? "LAPACKE_" : "");
    for (; *name; name++)
        *end++ = (char)(*name == '?'   ? letters[request->type]
                        : *name == '#' ? letters[lk_real_type(request->type)]
                                       : *name);
    (void)stpcpy(end, of_lapack ? "" : "_");
    return lk_cpu_function(task, symbol);
}

static bool is_nvidias_own(lk_argument argument)
{
    static const lk_argument own[] =
        LK_ARGUMENT_LIST(handle, _, result.at, info.at, status.at, work.at, work_size);
    for (const lk_argument *each = own; *each != LK_ARGUMENT(end); each++)
        if (*each == argument)
            return true;
    return false;
}

/* NULL if the argument is a number. */
static const char *letters_of(const lk_request *request, lk_argument argument)
{
    switch (argument) {
    case LK_ARGUMENT(trans):
    case LK_ARGUMENT(trans_b):
        return lk_is_complex(request->type) ? "NTC" : "NTT";
    case LK_ARGUMENT(uplo):
        return "LU";
    case LK_ARGUMENT(diag):
        return "NU";
    case LK_ARGUMENT(side):
        return "LR";
    case LK_ARGUMENT(job):
        return "NV";
    default:
        return NULL;
    }
}

/* BLAS takes all by reference, for which `numbers` is the room, and LAPACKE numbers by value. */
static void lay_out(const lk_request *request, const lk_argument *each, word *out, int *numbers)
{
    for (; *each != LK_ARGUMENT(end); each++) {
        const void *field = (const char *)request + *each / 8;
        if (is_nvidias_own(*each))
            continue;
        if (*each % 8 == LK_ARGUMENT_WORD) {
            *out++ = (word) * (void *const *)field;
            continue;
        }
        const int value =
            *each % 8 == LK_ARGUMENT_INT ? *(const int *)field : (int)*(const int64_t *)field;
        const char *letters = letters_of(request, *each);
        if (!numbers) {
            *out++ = letters ? letters[value] : value;
            continue;
        }
        *numbers = value;
        *out++ = letters ? (word)&letters[value] : (word)numbers++;
    }
}

void lk_blas(lk_task *task, lk_request *request, const char *name, const lk_argument *arguments)
{
    void *function = find_routine(task, request, false, name), *result = request->result.at;
    word words[MOST_ARGUMENTS];
    int numbers[MOST_ARGUMENTS];
    for (size_t i = 0; i < MOST_ARGUMENTS; i++)
        words[i] = 1;
    lay_out(request, arguments, words, numbers);
    const int threads = lk_cpu_set_threads(task, 1);
    const int type = name[0] == '#' ? lk_real_type(request->type) : request->type;
    if (!result)
        CALL(void, function, words);
    else if (name[0] == 'i')
        *(int *)result = CALL(int, function, words);
    else if (type == TYPE_S)
        *(float *)result = CALL(float, function, words);
    else if (type == TYPE_D)
        *(double *)result = CALL(double, function, words);
    else if (type == TYPE_C)
        *(float complex *)result = CALL(float complex, function, words);
    else
        *(double complex *)result = CALL(double complex, function, words);
    lk_cpu_set_threads(task, threads);
}

void lk_lapack(lk_task *task, lk_request *request, const char *name, const lk_argument *arguments)
{
    void *function = find_routine(task, request, true, name);
    int (*get_check)(void) = lk_cpu_function(task, "LAPACKE_get_nancheck");
    void (*set_check)(int) = lk_cpu_function(task, "LAPACKE_set_nancheck");
    word words[MOST_ARGUMENTS] = {LK_COLUMN_MAJOR};
    lay_out(request, arguments, words + 1, NULL);
    const int threads = lk_cpu_set_threads(task, 1), checks = get_check();
    set_check(0); /* a GPU computes with NaN too */
    const int code = CALL(int, function, words);
    set_check(checks);
    lk_cpu_set_threads(task, threads);
    int *info = request->info.at ? request->info.at : request->status.at;
    if (info)
        *info = code;
}
