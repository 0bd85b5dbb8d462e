#include <lockstep/clock.h>

#include <time.h>

double lk_clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void lk_clock_utc(char text[21])
{
    const time_t now = time(NULL);
    struct tm utc;
    strftime(text, 21, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
}
