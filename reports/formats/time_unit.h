#ifndef LOCKSTEP_TIME_UNIT_H
#define LOCKSTEP_TIME_UNIT_H

/* 1e6 for "us", "usec" or "usecond", and so on from nanoseconds to seconds; 0 for anything else. */
double lk_time_units_per_second(const char *unit);

#endif
