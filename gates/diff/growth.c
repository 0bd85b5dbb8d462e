/* Draws how a difference grows. */
#include "inquiry.h"

#include <math.h>

enum { DRAWN_POINTS = 400, LISTED_POINTS = 10, BAR_WIDTH = 30 };

/* The `index`th of `count` points that are spread evenly, from the first to the last. */
static const lk_growth_point *spread(const lk_inquiry *inquiry, size_t index, size_t count)
{
    return &inquiry->growth
                .items[count > 1 ? index * (inquiry->growth.count - 1) / (count - 1) : 0];
}

static void list(const lk_inquiry *inquiry, lk_text *listing)
{
    const size_t count =
        inquiry->growth.count < LISTED_POINTS ? inquiry->growth.count : LISTED_POINTS;
    double most = 1;
    for (size_t i = 0; i < count; i++)
        most = fmax(most, spread(inquiry, i, count)->max_ulp);
    lk_text_printf(listing, "%10s %12s %14s %10s\n", "launch", "elements", "largest gap", "ULP");
    for (size_t i = 0; i < count; i++) {
        const lk_growth_point *point = spread(inquiry, i, count);
        lk_text_printf(listing, "%10.0f %12.0f %14.3g %10.6g  %.*s\n", point->launch,
                       point->differing, point->max_absolute, point->max_ulp,
                       (int)ceil(BAR_WIDTH * log1p(point->max_ulp) / log1p(most)),
                       "##############################");
    }
}

void lk_inquiry_draw(const lk_inquiry *inquiry, const char *check, lk_text *listing,
                     lk_result *result)
{
    const size_t count =
        inquiry->growth.count < DRAWN_POINTS ? inquiry->growth.count : DRAWN_POINTS;
    if (!count)
        return;
    if (listing)
        list(inquiry, listing);
    double launches[DRAWN_POINTS], lines[2][DRAWN_POINTS];
    for (size_t i = 0; i < count; i++) {
        const lk_growth_point *point = spread(inquiry, i, count);
        launches[i] = point->launch;
        lines[0][i] = log10(fmax(point->max_ulp, 1));
        lines[1][i] = log10(point->differing);
    }
    lk_exhibit *series =
        lk_result_series(result, "How the difference grows", "launch", launches, count, 1);
    lk_exhibit_line(series, "log10 of the largest gap in ULP", lines[0], count, 1);
    lk_exhibit_line(series, "log10 of the elements that differ", lines[1], count, 1);
    if (inquiry->difference.length)
        lk_exhibit_mark(series, (double)inquiry->launch, "first difference");
    lk_exhibit_source(series, check);
}
