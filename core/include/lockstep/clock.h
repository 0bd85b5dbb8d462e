/* The one clock that all of Lockstep's times come from. */
#ifndef LOCKSTEP_CLOCK_H
#define LOCKSTEP_CLOCK_H

#include <lockstep/status.h>

LK_BEGIN_API

/* Seconds on the host's monotonic clock, from an arbitrary origin. */
double lk_clock_seconds(void);

/* The present date and time as "2026-01-31T23:59:59Z". */
void lk_clock_utc(char text[21]);

LK_END_API
#endif
