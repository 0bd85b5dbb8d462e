/* The torque on a spinning circle inside a circular container. */
#include "physics.h"

#include <lockstep/exact_flows.h>

#include <math.h>

static const double SPIN = 0.002;

static lk_lbm_case annulus(const couette_study *study)
{
    const int middle = study->outer + 2, reach = study->inner + 2;
    lk_lbm_case setup = exact_case(2 * middle + 1, 2 * middle + 1);
    setup.rates = LK_LBM_RATES_MAGIC;
    /* Off the lattice's symmetries, so that the links meet the surfaces at all fractions. */
    const double x = middle - 0.3, y = middle - 0.4;
    setup.body_count = 2;
    setup.bodies[0] = (lk_lbm_body){x, y, study->inner, SPIN, false};
    setup.bodies[1] = (lk_lbm_body){x, y, study->outer, 0, true};
    setup.refined = study->refined;
    if (study->refined)
        setup.patch = (lk_lbm_box){middle - reach, middle - reach, middle + reach, middle + reach};
    return setup;
}

/* Gives the inner torque's error in percent. The container must take up that torque. */
static lk_status judge(const couette_study *study, const lk_lbm_case *setup, double *percent,
                       lk_error *err)
{
    const double gap = study->outer - study->inner, viscosity = viscosity_of(setup);
    lk_lbm *solver = start_solver(setup);
    lk_lbm_force forces[2];
    /* The slowest transient falls to e^-10. */
    lk_assert_ok(lk_lbm_step(solver, (uint64_t)(gap * gap / viscosity), LK_ERR));
    lk_assert_ok(lk_lbm_check_health(solver, LK_ERR));
    lk_assert_ok(lk_lbm_read_force(solver, forces, LK_ERR));
    lk_lbm_destroy(solver);

    const double exact = lk_exact_couette_torque(study->inner, study->outer, SPIN, viscosity);
    *percent = 100 * (forces[0].torque / exact - 1);
    if (!(fabs(*percent) <= study->percent))
        return lk_fail(err, LK_ERR_CHECK, "the circle's torque is %.6g against %.6g: %+.2f%%",
                       forces[0].torque, exact, *percent);
    if (!(100 * fabs(forces[1].torque / exact + 1) <= study->percent))
        return lk_fail(err, LK_ERR_CHECK, "the container's torque is %.6g against %.6g",
                       forces[1].torque, -exact);
    return LK_OK;
}

void couette_torque_is_exact(void **state)
{
    const couette_study *study = *state;
    lk_lbm_case setup = annulus(study);
    double percent = NAN;
    lk_assert_ok(judge(study, &setup, &percent, LK_ERR));
    lk_gate_note("torque %+.3f%%, with a limit of %g%%", percent, study->percent);
    lk_result_metric(lk_gate_result(), "torque_error_percent", percent);

    /* Negative control: a surface a quarter of a cell out of place. */
    setup.bodies[0].radius += 0.25;
    lk_assert_fails(judge(study, &setup, &percent, LK_ERR), LK_ERR_CHECK, "the circle's torque");
}
