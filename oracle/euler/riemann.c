/* The exact Riemann problem of an ideal gas. A wave on the right is the mirror image of one on the
 * left, so only the left one is written out. */
#include <lockstep/euler_oracle.h>

#include <lockstep/euler_physics.h>

#include <stdbool.h>

#define GAMMA LK_EULER_GAMMA

static double sound(lk_gas gas)
{
    return sqrt(GAMMA * gas.pressure / gas.density);
}

static lk_gas mirrored(lk_gas gas)
{
    return (lk_gas){gas.density, -gas.velocity, gas.pressure};
}

/* What a wave that runs left into `gas` leaves behind it, if the pressure there is `pressure`. */
static lk_gas behind_wave(lk_gas gas, double pressure)
{
    const double ratio = pressure / gas.pressure, mu = (GAMMA - 1) / (GAMMA + 1);
    if (ratio > 1) {
        const double density = gas.density * (ratio + mu) / (mu * ratio + 1);
        const double jump = sqrt((pressure - gas.pressure) * (1 / gas.density - 1 / density));
        return (lk_gas){density, gas.velocity - jump, pressure};
    }
    lk_gas star = {gas.density * pow(ratio, 1 / GAMMA), 0, pressure};
    const double sound_ratio = pow(ratio, (GAMMA - 1) / (2 * GAMMA));
    star.velocity = gas.velocity + 2 * sound(gas) * (1 - sound_ratio) / (GAMMA - 1);
    return star;
}

/* Whether the two star states still run into each other, so that the pressure is too low. */
static bool collide(lk_riemann *s, double pressure)
{
    s->star_left = behind_wave(s->left, pressure);
    s->star_right = mirrored(behind_wave(mirrored(s->right), pressure));
    return s->star_left.velocity > s->star_right.velocity;
}

static bool is_physical(lk_gas gas)
{
    return gas.density > 0 && gas.pressure > 0 &&
           isfinite(gas.density + gas.velocity + gas.pressure);
}

lk_status lk_riemann_solve(lk_gas left, lk_gas right, lk_riemann *out, lk_error *err)
{
    if (!is_physical(left) || !is_physical(right))
        return lk_fail(err, LK_ERR_ARGUMENT, "the %s gas needs a positive density and pressure",
                       is_physical(left) ? "right" : "left");
    *out = (lk_riemann){.left = left, .right = right};
    if (!collide(out, 0))
        return lk_fail(err, LK_ERR_ARGUMENT, "the gases part at %g, which opens a vacuum",
                       right.velocity - left.velocity);
    double low = 0, high = fmax(left.pressure, right.pressure);
    while (collide(out, high))
        high *= 2;
    /* Bisects until no number lies between the two. */
    double middle = high / 2;
    while (low < middle && middle < high) {
        *(collide(out, middle) ? &low : &high) = middle;
        middle = (low + high) / 2;
    }
    return LK_OK;
}

static lk_gas sample_left(lk_gas gas, lk_gas star, double speed)
{
    if (star.pressure > gas.pressure) {
        const double mach2 = ((GAMMA + 1) * star.pressure / gas.pressure + GAMMA - 1) / (2 * GAMMA);
        return speed < gas.velocity - sound(gas) * sqrt(mach2) ? gas : star;
    }
    if (speed <= gas.velocity - sound(gas))
        return gas;
    if (speed >= star.velocity - sound(star))
        return star;
    /* Inside the fan u - c is the speed, and u + 2c / (gamma - 1) is as it was ahead of it. */
    const double c = (2 * sound(gas) + (GAMMA - 1) * (gas.velocity - speed)) / (GAMMA + 1);
    return behind_wave(gas, gas.pressure * pow(c / sound(gas), 2 * GAMMA / (GAMMA - 1)));
}

lk_gas lk_riemann_sample(const lk_riemann *solution, double speed)
{
    if (speed <= solution->star_left.velocity)
        return sample_left(solution->left, solution->star_left, speed);
    return mirrored(sample_left(mirrored(solution->right), mirrored(solution->star_right), -speed));
}
