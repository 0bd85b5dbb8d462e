/* The statistics of one history. All of it is on the logarithms of the times. */
#include <lockstep/timing_trend.h>

#include "student.h"
#include "trend_fit.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_NIGHTS = 5, LASTING_NIGHTS = 5, WINDOW = 5 };

static const double risk = 0.025;       /* that an unchanged suite fails */
static const double least_noise = 1e-4; /* so that rounding makes no steps */
static const double most_persistence = 0.6;
static const double outlying = 3.5; /* standard deviations */

typedef struct {
    size_t nights, count; /* the latter without the outliers */
    double *values, *spare;
    lk_point *points;
    lk_piece *pieces;
    size_t piece_count;
    double noise, lasting_noise; /* of one night, and as it weighs on a mean of many */
    double freedom, threshold, suite_risk;
    size_t spikes; /* past outliers that were slower by more than the threshold */
    double worst_spike;
} history;

/* Reorders the values. */
static double median_of(double *values, size_t count)
{
    const ptrdiff_t middle = (ptrdiff_t)(count / 2);
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        const double pivot = values[middle];
        ptrdiff_t i = low, k = high;
        while (i <= k) {
            while (values[i] < pivot)
                i++;
            while (values[k] > pivot)
                k--;
            if (i <= k) {
                const double held = values[i];
                values[i++] = values[k];
                values[k--] = held;
            }
        }
        low = k < middle ? i : low;
        high = middle < i ? k : high;
    }
    return values[middle];
}

/* From the differences between neighbours, which a drift only shifts, and of which steps and bad
 * nights spoil only a few. The median finds those few, and the rest give the figure. */
static double noise_between_nights(const history *h)
{
    const size_t count = h->nights - 1;
    for (size_t i = 0; i < count; i++)
        h->spare[i] = h->values[i + 1] - h->values[i];
    const double drift = median_of(h->spare, count);
    size_t ties = 0;
    for (size_t i = 0; i < count; i++) {
        h->spare[i] = fabs(h->spare[i] - drift);
        ties += h->spare[i] == 0;
    }
    double limit = (outlying + 12 / (double)count) * 1.4826 * median_of(h->spare, count);
    /* A coarse clock gives mostly equal times, and jumps that are its noise. */
    if (limit == 0 && count - ties >= 8 && 5 * (count - ties) > count)
        limit = INFINITY;
    double squares = 0, used = 0;
    for (size_t i = 0; i < count; i++)
        if (h->spare[i] <= limit) {
            squares += h->spare[i] * h->spare[i];
            used++;
        }
    return fmax(sqrt(squares / (2 * fmax(used - 1, 1))), least_noise);
}

static double middle_of(double a, double b, double c)
{
    return a > b ? (b > c ? b : a > c ? c : a) : (a > c ? a : b > c ? c : b);
}

/* A running median keeps steps and drift as they are, and so differs only from a night or two that
 * stray. At the start it is Tukey's rule for end points. */
static double expected_on(const history *h, size_t night)
{
    const double *y = h->values + night;
    if (night == 0) {
        const double next = middle_of(y[0], y[1], y[2]), after = middle_of(y[1], y[2], y[3]);
        return middle_of(y[0], next, 3 * next - 2 * after);
    }
    if (night == 1 || night + 2 == h->nights)
        return middle_of(y[-1], y[0], y[1]);
    return median_of((double[WINDOW]){y[-2], y[-1], y[0], y[1], y[2]}, WINDOW);
}

static void drop_outliers(history *h)
{
    for (size_t night = 0; night < h->nights; night++) {
        const double away = night + 1 < h->nights ? h->values[night] - expected_on(h, night) : 0;
        if (fabs(away) <= outlying * h->noise)
            h->points[h->count++] = (lk_point){(double)night, h->values[night]};
        else
            h->spikes += away > h->threshold;
        h->worst_spike = fmax(h->worst_spike, away);
    }
}

/* The last nights have no later ones to be judged by. While they stray from those before them, and
 * are too few for a level, they are set aside. Returns how many. */
static size_t straying_at_end(const history *h, size_t least_level)
{
    for (size_t tail = least_level - 1; tail > 0; tail--) {
        if (h->count < tail + 3)
            continue;
        const lk_point *p = h->points + h->count - tail;
        const double level = middle_of(p[-1].value, p[-2].value, p[-3].value);
        const double low = fmin(level, p[-1].value), high = fmax(level, p[-1].value);
        const double heading =
            p[-1].value + middle_of(0, p[-1].value - p[-2].value, p[-2].value - p[-3].value);
        if (p[0].value > fmax(high, heading) + outlying * h->noise ||
            p[0].value < fmin(low, heading) - outlying * h->noise)
            return tail;
    }
    return 0;
}

/* The correlation of each night's residual with the next one's. */
static double persistence(const history *h, double squares)
{
    double products = 0;
    for (const lk_piece *piece = h->pieces; piece < h->pieces + h->piece_count; piece++)
        for (const lk_point *p = h->points + piece->start; p + 1 < h->points + piece->end; p++)
            products += (p[0].value - lk_piece_value(piece, p[0].night)) *
                        (p[1].value - lk_piece_value(piece, p[1].night));
    /* Fitting takes some of it out of the residuals. */
    const double fitted = ((double)h->count - h->freedom) / (double)h->count;
    return squares > 0 ? fmin(fmax(products / squares + fitted, 0), most_persistence) : 0;
}

/* Noise that lasts for some nights is not seen between neighbours, and averages out more slowly.
 * The residuals show it, and the history is then fitted again. */
static lk_status fit(history *h, size_t least_level, lk_error *err)
{
    h->lasting_noise = h->noise;
    for (int pass = 0; pass < 3; pass++) {
        LK_TRY(lk_fit_pieces(h->points, h->count, h->lasting_noise, least_level, h->pieces,
                             &h->piece_count, err));
        double squares = 0;
        h->freedom = (double)h->count + 1;
        for (const lk_piece *piece = h->pieces; piece < h->pieces + h->piece_count; piece++) {
            squares += piece->squares;
            h->freedom -= 2 + (piece->slope != 0);
        }
        h->freedom = fmax(h->freedom, 1);
        const double rho = persistence(h, squares), before = h->lasting_noise;
        h->noise = fmax(h->noise, sqrt(squares / h->freedom));
        h->lasting_noise = h->noise * sqrt((1 + rho) / (1 - rho));
        if (h->lasting_noise < 1.05 * before || (h->piece_count == 1 && h->pieces->slope == 0))
            break;
    }
    return LK_OK;
}

static bool is_clear(const history *h, double rise, double variance)
{
    return rise > 0 &&
           lk_student_tail(rise / (h->lasting_noise * sqrt(variance)), h->freedom) <= h->suite_risk;
}

typedef struct {
    double value, variance, night;
} level;

static level end_of(const history *h, const lk_piece *piece, bool later)
{
    const double night = h->points[later ? piece->end - 1 : piece->start].night;
    return (level){lk_piece_value(piece, night), lk_piece_variance(piece, night), night};
}

/* By how much `present` is slower at least, if `doubts` standard errors count against that. */
static double least_rise(const history *h, level earlier, level present, double doubts)
{
    return present.value - earlier.value -
           doubts * h->lasting_noise * sqrt(earlier.variance + present.variance);
}

/* The first level, unless a later one lasted and was faster. Since the lowest of many is partly
 * luck, it takes more evidence. */
static level earlier_level(const history *h, level present)
{
    level earlier = end_of(h, h->pieces, false);
    double to_beat = fmax(h->threshold, least_rise(h, earlier, present, 2));
    for (const lk_piece *piece = h->pieces; piece < h->pieces + h->piece_count; piece++) {
        const level low = end_of(h, piece, piece->slope < 0);
        if (piece->end - piece->start >= LASTING_NIGHTS &&
            least_rise(h, low, present, 2) > to_beat) {
            earlier = low;
            to_beat = least_rise(h, low, present, 2);
        }
    }
    return earlier;
}

static void give_verdict(const history *h, size_t set_aside, lk_trend *trend)
{
    const level present = end_of(h, &h->pieces[h->piece_count - 1], true),
                earlier = earlier_level(h, present);
    const double rise = present.value - earlier.value,
                 variance = earlier.variance + present.variance;
    trend->earlier = exp(earlier.value);
    trend->earlier_night = (size_t)earlier.night;
    trend->present = exp(present.value);
    const double last = h->values[h->nights - 1] - earlier.value;
    /* A step halfway through the nights would be known to within this. */
    const double doubt =
        lk_student_quantile(risk, h->freedom) * h->noise * 2 / sqrt((double)h->count);
    /* Where bad nights are usual, one more like them is no news. */
    const bool usual = h->spikes >= 2 && last <= 2 * h->worst_spike &&
                       h->values[h->nights - 2] - earlier.value <= h->threshold + 2 * h->noise;
    if (rise > h->threshold)
        trend->verdict =
            is_clear(h, rise, variance) && least_rise(h, earlier, present, 0.75) > h->threshold
                ? LK_TREND_SLOWER
                : LK_TREND_TOO_NOISY;
    else if (set_aside && !usual && last > h->threshold && is_clear(h, last, 1 + earlier.variance))
        trend->verdict = LK_TREND_UNCONFIRMED;
    else if (rise + doubt > 2 * h->threshold && h->noise > least_noise)
        trend->verdict = LK_TREND_TOO_NOISY;
    else if (-rise > h->threshold && is_clear(h, -rise, variance))
        trend->verdict = LK_TREND_FASTER;
}

static void describe_pieces(const history *h, lk_trend *trend)
{
    for (const lk_piece *piece = h->pieces; piece < h->pieces + h->piece_count; piece++) {
        const level from = end_of(h, piece, false), to = end_of(h, piece, true);
        /* A cut is put where it helps most, so beside a slope a small gap may be only noise. */
        bool steps = piece > h->pieces;
        if (steps && (piece->slope != 0 || piece[-1].slope != 0)) {
            const double gap = fmin(fabs(from.value - lk_piece_value(piece - 1, from.night)),
                                    fabs(lk_piece_value(piece, from.night - 1) -
                                         lk_piece_value(piece - 1, from.night - 1)));
            steps = gap > 2.5 * h->noise &&
                    gap > 4 * h->lasting_noise *
                              sqrt(from.variance + lk_piece_variance(piece - 1, from.night));
        }
        trend->stretches[trend->stretch_count++] = (lk_stretch){
            (size_t)from.night, (size_t)to.night, exp(from.value), exp(to.value), steps};
    }
}

static lk_status judge(history *h, lk_trend *trend, lk_error *err)
{
    if (h->nights < LEAST_NIGHTS) {
        trend->earlier = exp(h->values[0]);
        trend->present = exp(h->values[h->nights - 1]);
        if (h->values[h->nights - 1] - h->values[0] > h->threshold)
            trend->verdict = LK_TREND_UNCONFIRMED;
        return LK_OK;
    }
    h->noise = noise_between_nights(h);
    drop_outliers(h);
    for (size_t night = 0; h->count < LEAST_NIGHTS - 1 && night < h->nights; night++)
        h->points[night] = (lk_point){(double)night, h->values[night]};
    h->count = h->count < LEAST_NIGHTS - 1 ? h->nights : h->count;
    trend->outliers = h->nights - h->count;
    /* Where bad nights happen, two in a row do too. */
    const size_t least_level = h->spikes >= 2 ? 3 : 2;
    size_t set_aside = straying_at_end(h, least_level);
    h->count -= set_aside;
    LK_TRY(fit(h, least_level, err));
    const lk_piece *last = &h->pieces[h->piece_count - 1];
    const lk_point *next = &h->points[h->count];
    if (set_aside && fabs(next->value - lk_piece_value(last, next->night)) <=
                         outlying * h->noise * sqrt(1 + lk_piece_variance(last, next->night))) {
        h->count += set_aside; /* the fit shows that they do not stray after all */
        set_aside = 0;
        LK_TRY(fit(h, least_level, err));
    }
    trend->stretches = calloc(h->piece_count + 1, sizeof *trend->stretches);
    if (!trend->stretches)
        return lk_fail(err, LK_ERR_MEMORY, "no memory for a history");
    trend->noise = h->noise;
    describe_pieces(h, trend);
    give_verdict(h, set_aside, trend);
    if (trend->verdict == LK_TREND_UNCONFIRMED)
        trend->present = exp(h->values[h->nights - 1]);
    return LK_OK;
}

lk_status lk_trend_judge(const double *seconds, size_t count, double threshold, size_t suite_size,
                         lk_trend *trend, lk_error *err)
{
    *trend = (lk_trend){0};
    if (!(threshold >= 0) || isinf(threshold) || count == 0 || suite_size == 0)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "a trend needs a night, and a threshold of 0%% or more");
    for (size_t i = 0; i < count; i++)
        if (!(seconds[i] > 0) || isinf(seconds[i]))
            return lk_fail(err, LK_ERR_ARGUMENT, "night %zu took %g s", i, seconds[i]);
    history h = {.nights = count,
                 .values = calloc(2 * count, sizeof(double)),
                 .points = calloc(count, sizeof(lk_point)),
                 .pieces = calloc(count, sizeof(lk_piece)),
                 .threshold = log1p(threshold) + 1e-12,
                 .suite_risk = risk / (double)suite_size};
    lk_status status;
    if (h.values && h.points && h.pieces) {
        h.spare = h.values + count;
        for (size_t i = 0; i < count; i++)
            h.values[i] = log(seconds[i]);
        status = judge(&h, trend, err);
    } else {
        status = lk_fail(err, LK_ERR_MEMORY, "no memory for a history of %zu nights", count);
    }
    free(h.values);
    free(h.points);
    free(h.pieces);
    return status;
}

void lk_trend_free(lk_trend *trend)
{
    free(trend->stretches);
    *trend = (lk_trend){0};
}
