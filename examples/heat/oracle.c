#include "heat.h"

#include <stdlib.h>
#include <string.h>

const char *heat_oracle(float *plate, int n, int steps)
{
    const size_t bytes = sizeof(float) * (size_t)n * (size_t)n;
    float *now = malloc(bytes);
    if (!now)
        return "out of memory";
    for (int step = 0; step < steps; step++) {
        memcpy(now, plate, bytes);
        for (int y = 0; y < n; y++) {
            const int above = y == 0 ? n - 1 : y - 1, below = y == n - 1 ? 0 : y + 1;
            for (int x = 0; x < n; x++) {
                const int left = x == 0 ? n - 1 : x - 1, right = x == n - 1 ? 0 : x + 1;
                const float across = now[y * n + left] + now[y * n + right];
                const float along = now[above * n + x] + now[below * n + x];
                const float here = now[y * n + x];
                plate[y * n + x] = here + HEAT_RATE * (across + along - 4.0F * here);
            }
        }
    }
    free(now);
    return NULL;
}

void heat_start(float *plate, int n)
{
    for (int i = 0; i < n * n; i++)
        plate[i] = 280.0F + (float)(i % 1009 * 7919 % 1009) / 16.0F;
}
