/* The kind of test that a solver already has: it exits with 0 if the GPU agrees with the CPU. */
#include "heat.h"

#include <stdio.h>

enum { N = 37, STEPS = 3 };

int main(void)
{
    static float got[N * N], want[N * N];
    heat_start(got, N);
    heat_start(want, N);
    const char *problem = heat_solve(got, N, STEPS);
    if (!problem)
        problem = heat_oracle(want, N, STEPS);
    if (problem) {
        fprintf(stderr, "heat_check: %s\n", problem);
        return 1;
    }
    for (int i = 0; i < N * N; i++)
        if (got[i] != want[i]) {
            fprintf(stderr, "heat_check: cell %d is %.9g, not %.9g\n", i, got[i], want[i]);
            return 1;
        }
    printf("heat_check: all %d cells agree\n", N * N);
    return 0;
}
