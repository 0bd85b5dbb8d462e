#include <lockstep/signal.h>

#include <math.h>
#include <stdbool.h>

/* Cycles whose lengths differ by more than this share have no period. */
static const double MOST_IRREGULAR = 0.1;

static double sample(lk_signal signal, size_t index)
{
    return signal.values[index * signal.stride];
}

static lk_signal part(lk_signal signal, size_t first, size_t end)
{
    return (lk_signal){signal.values + first * signal.stride, signal.stride, end - first,
                       signal.start + (double)first * signal.interval, signal.interval};
}

lk_signal lk_signal_of(const lk_history *history, size_t column, double from)
{
    if (!history->rows)
        return (lk_signal){0};
    const size_t last = history->rows - 1, stride = history->columns;
    const double *times = history->values + LK_HISTORY_TIME_COLUMN;
    const double interval = last ? (times[last * stride] - times[0]) / (double)last : 1;
    size_t first = 0;
    while (first < last && times[first * stride] < from)
        first++;
    return part((lk_signal){history->values + column, stride, history->rows, times[0], interval},
                first, history->rows);
}

double lk_signal_mean(lk_signal signal)
{
    double sum = 0;
    for (size_t i = 0; i < signal.count; i++)
        sum += sample(signal, i);
    return signal.count ? sum / (double)signal.count : NAN;
}

double lk_signal_at(lk_signal signal, double time)
{
    const double place = (time - signal.start) / signal.interval;
    if (!(place >= 0 && place <= (double)signal.count - 1))
        return NAN;
    const double below = sample(signal, (size_t)place), above = sample(signal, (size_t)ceil(place));
    return below + (place - floor(place)) * (above - below);
}

lk_peak lk_signal_peak(lk_signal signal, int sign)
{
    if (!signal.count)
        return (lk_peak){NAN, NAN};
    size_t best = 0;
    for (size_t i = 1; i < signal.count; i++)
        if (sign * sample(signal, i) > sign * sample(signal, best))
            best = i;
    lk_peak peak = {signal.start + (double)best * signal.interval, sample(signal, best)};
    if (best == 0 || best == signal.count - 1)
        return peak;
    /* `before` is strictly below the peak, so the parabola is no line. */
    const double before = sample(signal, best - 1) - peak.value;
    const double after = sample(signal, best + 1) - peak.value;
    const double shift = (before - after) / (2 * (before + after));
    peak.time += shift * signal.interval;
    peak.value += (after - before) * shift / 4;
    return peak;
}

lk_cycles lk_signal_cycles(lk_signal signal)
{
    const double least = lk_signal_peak(signal, -1).value, most = lk_signal_peak(signal, 1).value;
    const double middle = (least + most) / 2, low = middle - (most - least) / 4;
    /* Crossings are counted in samples from the signal's start. */
    double first = NAN, previous = NAN, latest = NAN, shortest = INFINITY, longest = 0;
    size_t crossings = 0;
    bool was_low = false;
    for (size_t i = 1; i < signal.count; i++) {
        const double before = sample(signal, i - 1), now = sample(signal, i);
        was_low = was_low || before < low;
        if (!was_low || now < middle)
            continue;
        was_low = false;
        previous = latest;
        latest = (double)i - (now - middle) / (now - before);
        first = crossings++ ? first : latest;
        shortest = fmin(shortest, latest - previous);
        longest = fmax(longest, latest - previous);
    }
    if (crossings < 3 || longest > (1 + MOST_IRREGULAR) * shortest)
        return (lk_cycles){0};
    return (lk_cycles){crossings - 1, (latest - first) / (double)(crossings - 1) * signal.interval,
                       part(signal, (size_t)ceil(previous), (size_t)ceil(latest))};
}
