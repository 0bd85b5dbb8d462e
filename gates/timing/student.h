/* Student's t distribution, for 1 or more degrees of freedom, whole or not. */
#pragma once

/* The probability of a value above t >= 0. */
double lk_student_tail(double t, double freedom);

/* The t whose tail is `tail`, for 0 < tail < 1/2. */
double lk_student_quantile(double tail, double freedom);
