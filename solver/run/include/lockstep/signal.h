/* Measures of one column of a history, from some time on. */
#ifndef LOCKSTEP_SIGNAL_H
#define LOCKSTEP_SIGNAL_H

#include <lockstep/history.h>

LK_BEGIN_API

/* Values at equal intervals of time. A view: it owns nothing. */
typedef struct {
    const double *values;
    size_t stride, count;
    double start, interval;
} lk_signal;

/* The rows of `history` at times from `from` on; at least its last row, if it has one. */
lk_signal lk_signal_of(const lk_history *history, size_t column, double from);

/* These give NaN for an empty signal. */
double lk_signal_mean(lk_signal signal);

/* Interpolated linearly; NaN outside the signal. */
double lk_signal_at(lk_signal signal, double time);

typedef struct {
    double time, value;
} lk_peak;

/* The greatest value (`sign` 1) or the least (-1), from a parabola through three samples. */
lk_peak lk_signal_peak(lk_signal signal, int sign);

typedef struct {
    size_t count;   /* of whole cycles; 0 unless there are at least two, all about equally long */
    double period;  /* their mean length */
    lk_signal last; /* the last of them */
} lk_cycles;

/* A cycle runs from one upward crossing of the middle of the signal's range to the next. Ripples of
 * less than a quarter of that range make no crossing. */
lk_cycles lk_signal_cycles(lk_signal signal);

LK_END_API
#endif
