#include "student.h"

#include <math.h>

/* Beyond this, quantiles move by less than a part in 10^4 and the fraction converges slowly. */
static const double max_freedom = 1e5;

static double log_beta_with_half(double a)
{
    int sign;
    return lgamma_r(a, &sign) + lgamma_r(0.5, &sign) - lgamma_r(a + 0.5, &sign);
}

/* The continued fraction of the incomplete beta function (DLMF 8.17.22), by Lentz's method. */
static double beta_fraction(double x, double a, double b)
{
    double value = 1.0, upper = 1.0, lower = 0.0;
    for (int n = 1; n < 2000; n++) {
        const double m = floor(n / 2.0);
        const double numerator = n % 2 ? -(a + m) * (a + b + m) : m * (b - m);
        const double term = numerator * x / ((a + n - 1) * (a + n));
        upper = 1.0 + term / upper;
        lower = 1.0 / (1.0 + term * lower);
        value *= upper * lower;
        if (fabs(upper * lower - 1.0) <= 1e-13)
            break;
    }
    return 1.0 / value;
}

double lk_student_tail(double t, double freedom)
{
    if (isinf(t * t))
        return 0.0;
    freedom = fmin(freedom, max_freedom);
    const double a = freedom / 2, x = freedom / (freedom + t * t), y = t * t / (freedom + t * t);
    const double front = exp(a * log(x) - log_beta_with_half(a)) * sqrt(y);
    /* The fraction converges quickly on one side of the mean; the other follows by symmetry. */
    if (x < (a + 1) / (a + 2.5))
        return front * beta_fraction(x, a, 0.5) / freedom;
    return 0.5 - front * beta_fraction(y, 0.5, a);
}

double lk_student_quantile(double tail, double freedom)
{
    freedom = fmin(freedom, max_freedom);
    const double peak = exp(-log_beta_with_half(freedom / 2)) / sqrt(freedom);
    /* The tail is convex, so Newton's steps from 0 rise to the root and never overshoot it. */
    double t = 0.0;
    for (int i = 0; i < 200; i++) {
        const double density = peak * pow(1 + t * t / freedom, -(freedom + 1) / 2);
        const double step = (lk_student_tail(t, freedom) - tail) / density;
        t += step;
        if (step <= 1e-6 * t)
            break;
    }
    return t;
}
