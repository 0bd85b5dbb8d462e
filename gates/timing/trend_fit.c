/* Optimal partitioning: the least sum of squared residuals plus a price for each piece and each
 * slope. Only the most promising starts of the last piece are kept, so the time is linear. */
#include "trend_fit.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_STARTS = 24, YOUNG = 6, LEAST_SLOPING = 4 };

/* A piece that is still growing, by Welford's updates. */
typedef struct {
    size_t start;
    double before; /* the cost of all points before it */
    double centre, mean, xx, xy, yy;
    double cost;
} candidate;

typedef struct {
    double piece, slope;
} prices;

static bool slopes(const candidate *c, size_t end, prices price)
{
    return end - c->start >= LEAST_SLOPING && c->xy * c->xy > price.slope * c->xx;
}

static void grow(candidate *c, lk_point point, size_t end, prices price)
{
    const double share = 1 / (double)(end - c->start);
    const double dx = point.night - c->centre, dy = point.value - c->mean;
    c->centre += dx * share;
    c->mean += dy * share;
    c->xx += dx * (point.night - c->centre);
    c->xy += dx * (point.value - c->mean);
    c->yy += dy * (point.value - c->mean);
    c->cost = c->before + price.piece + c->yy;
    if (slopes(c, end, price))
        c->cost += price.slope - c->xy * c->xy / c->xx;
}

static lk_piece piece_of(const candidate *c, size_t end, prices price)
{
    const double slope = slopes(c, end, price) ? c->xy / c->xx : 0;
    return (lk_piece){
        c->start, end, c->centre, c->xx, c->mean, slope, fmax(c->yy - slope * c->xy, 0)};
}

lk_status lk_fit_pieces(const lk_point *points, size_t count, double noise, size_t least_last,
                        lk_piece *pieces, size_t *piece_count, lk_error *err)
{
    /* The last piece of the best partition that ends at each point. */
    lk_piece *last = calloc(count + 1, sizeof *last);
    if (!last)
        return lk_fail(err, LK_ERR_MEMORY, "no memory for a history of %zu nights", count);
    /* The noise of a short history is itself uncertain. */
    const double unit = noise * noise * (1 + 4 / (double)count), scale = log((double)count);
    const prices price = {unit * (2 * scale + 5), unit * (scale + 5)};
    candidate live[MOST_STARTS] = {{0}};
    size_t alive = 1;
    for (size_t end = 1; end <= count; end++) {
        const candidate *best = NULL;
        candidate *worst = NULL;
        for (candidate *c = live; c < live + alive; c++) {
            grow(c, points[end - 1], end, price);
            const size_t length = end - c->start;
            if ((length >= (end == count ? least_last : 2) || (c->start == 0 && end == count)) &&
                (!best || c->cost < best->cost))
                best = c;
            if (length > YOUNG && (!worst || c->cost > worst->cost))
                worst = c;
        }
        if (!best)
            continue;
        last[end] = piece_of(best, end, price);
        *(alive < MOST_STARTS || !worst ? &live[alive++] : worst) =
            (candidate){.start = end, .before = best->cost};
    }
    *piece_count = 0;
    for (size_t end = count; end > 0; end = last[end].start)
        ++*piece_count;
    for (size_t end = count, i = *piece_count; end > 0; end = last[end].start)
        pieces[--i] = last[end];
    free(last);
    return LK_OK;
}
