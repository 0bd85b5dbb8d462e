/* Exact solutions of the incompressible Navier-Stokes equations in the plane, at density 1. */
#ifndef LOCKSTEP_EXACT_FLOWS_H
#define LOCKSTEP_EXACT_FLOWS_H

#include <lockstep/status.h>

LK_BEGIN_API

typedef struct {
    double pressure;
    double velocity[2];
    double gradient[2][2]; /* [i][j] is the slope of velocity i along axis j */
} lk_flow_point;

/* Decaying vortices on a periodic square. At time 0, u = -speed cos a sin b and
 * v = speed sin a cos b, with a = 2 pi x / side and b = 2 pi y / side. */
lk_flow_point lk_exact_taylor_green(double side, double speed, double viscosity, double time,
                                    double x, double y);

/* Flow along x between walls at y = 0 and `height`, driven by `force` on each unit of volume. */
lk_flow_point lk_exact_poiseuille(double height, double force, double viscosity, double y);

/* Circular Couette flow: a circle of radius `inner`, whose surface moves counter-clockwise at
 * `speed`, inside one of radius `outer` at rest. The fluid's speed at `radius`, and the torque that
 * it puts on the inner circle. */
double lk_exact_couette_speed(double inner, double outer, double speed, double radius);
double lk_exact_couette_torque(double inner, double outer, double speed, double viscosity);

LK_END_API
#endif
