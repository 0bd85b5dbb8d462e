/* The exact solutions are put into the equations that they claim to solve, by finite differences.
 */
#include <lockstep/assert.h>
#include <lockstep/exact_flows.h>
#include <lockstep/random.h>

#include <math.h>

static const double VISCOSITY = 0.07, FORCE = 0.3, H = 1e-3;

typedef lk_flow_point flow(double time, double x, double y);

static lk_flow_point vortices(double time, double x, double y)
{
    return lk_exact_taylor_green(5, 0.8, VISCOSITY, time, x, y);
}

static lk_flow_point channel(double time, double x, double y)
{
    (void)time;
    (void)x;
    return lk_exact_poiseuille(3, FORCE, VISCOSITY, y);
}

/* The summed residuals of momentum, of continuity and of the stated gradient at one point. */
static double residual(flow *at, double viscosity, double force, double t, double x, double y)
{
    const lk_flow_point here = at(t, x, y), later = at(t + H, x, y), sooner = at(t - H, x, y);
    const lk_flow_point ahead[2] = {at(t, x + H, y), at(t, x, y + H)};
    const lk_flow_point behind[2] = {at(t, x - H, y), at(t, x, y - H)};
    double sum = fabs(here.gradient[0][0] + here.gradient[1][1]);
    for (int i = 0; i < 2; i++) {
        double momentum = (later.velocity[i] - sooner.velocity[i]) / (2 * H) +
                          (ahead[i].pressure - behind[i].pressure) / (2 * H) - (i ? 0 : force);
        for (int j = 0; j < 2; j++) {
            const double front = ahead[j].velocity[i], back = behind[j].velocity[i];
            sum += fabs((front - back) / (2 * H) - here.gradient[i][j]);
            momentum += here.velocity[j] * here.gradient[i][j] -
                        viscosity * (front - 2 * here.velocity[i] + back) / (H * H);
        }
        sum += fabs(momentum);
    }
    return sum;
}

static void the_flows_solve_navier_stokes(void **state)
{
    (void)state;
    lk_random random = {7};
    for (int i = 0; i < 100; i++) {
        const double t = lk_random_uniform(&random, 0, 2), x = lk_random_uniform(&random, 0, 3);
        const double y = lk_random_uniform(&random, 0, 3);
        /* Central differences are off by about H^2. */
        assert_true(residual(vortices, VISCOSITY, 0, t, x, y) <= 1e-5);
        assert_true(residual(channel, VISCOSITY, FORCE, t, x, y) <= 1e-5);
    }
    assert_true(residual(vortices, 1.1 * VISCOSITY, 0, 0.1, 0.4, 0.9) > 1e-3);
    assert_true(channel(0, 0, 0).velocity[0] == 0 && channel(0, 0, 3).velocity[0] == 0);
}

static void couette_flow_carries_the_same_torque_through_every_circle(void **state)
{
    (void)state;
    const double inner = 2, outer = 5, speed = 0.4;
    assert_true(fabs(lk_exact_couette_speed(inner, outer, speed, inner) - speed) <= 1e-15);
    assert_true(lk_exact_couette_speed(inner, outer, speed, outer) == 0);
    for (int r = 2; r <= 5; r++) {
        const double outside = lk_exact_couette_speed(inner, outer, speed, r + H) / (r + H);
        const double inside = lk_exact_couette_speed(inner, outer, speed, r - H) / (r - H);
        const double torque = 2 * M_PI * r * r * VISCOSITY * r * (outside - inside) / (2 * H);
        assert_true(fabs(torque / lk_exact_couette_torque(inner, outer, speed, VISCOSITY) - 1) <=
                    1e-5);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_flows_solve_navier_stokes),
        cmocka_unit_test(couette_flow_carries_the_same_torque_through_every_circle)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
