#pragma once

/* 1e6 for "us", "usec" or "usecond", and so on from nanoseconds to seconds; 0 for anything else. */
double lk_time_units_per_second(const char *unit);
