#include <lockstep/exact_flows.h>

#include <math.h>

lk_flow_point lk_exact_taylor_green(double side, double speed, double viscosity, double time,
                                    double x, double y)
{
    const double k = 2 * M_PI / side, a = k * x, b = k * y;
    const double now = speed * exp(-2 * viscosity * k * k * time);
    const double stretch = now * k * sin(a) * sin(b), turn = now * k * cos(a) * cos(b);
    return (lk_flow_point){.pressure = -now * now / 4 * (cos(2 * a) + cos(2 * b)),
                           .velocity = {-now * cos(a) * sin(b), now * sin(a) * cos(b)},
                           .gradient = {{stretch, -turn}, {turn, -stretch}}};
}

lk_flow_point lk_exact_poiseuille(double height, double force, double viscosity, double y)
{
    const double scale = force / (2 * viscosity);
    return (lk_flow_point){.velocity = {scale * y * (height - y), 0},
                           .gradient = {{0, scale * (height - 2 * y)}, {0, 0}}};
}

double lk_exact_couette_speed(double inner, double outer, double speed, double radius)
{
    return speed * inner / radius * (outer * outer - radius * radius) /
           (outer * outer - inner * inner);
}

double lk_exact_couette_torque(double inner, double outer, double speed, double viscosity)
{
    return -4 * M_PI * viscosity * speed * inner * outer * outer / (outer * outer - inner * inner);
}
