/* What the slot blows in must stay in the fluid or leave through the ceiling. */
#include "physics.h"

#include <math.h>

enum { WIDTH = 32, HEIGHT = 24, SLOT = 8, AUDITED_STEPS = 200, STEADY_STEPS = 30000 };

static const double INFLOW = SLOT * (double)0.001F;
/* Of the mass that entered: round-off alone, and what is left of the transient. */
static const double BUDGET_LIMIT = 1e-11, STEADY_LIMIT = 1e-6;

typedef struct {
    double mass;    /* above that of the fluid at rest */
    double outflow; /* through the ceiling in the next step */
} account;

/* By the textbook rule f = -f_opposite + f_eq + f_eq_opposite at density 1, not the solver's. */
static double outflow_of(const double f[LK_LBM_Q])
{
    double ux = 0, uy = 0, net = 0;
    for (int q = 0; q < LK_LBM_Q; q++) {
        ux += lk_lbm_ex(q) * f[q];
        uy += lk_lbm_ey(q) * f[q];
    }
    for (int q = 0; q < LK_LBM_Q; q++)
        if (lk_lbm_ey(q) > 0)
            net += 2 * (f[q] - lk_lbm_weight(q)) - lk_lbm_equilibrium(q, 0, ux, uy) -
                   lk_lbm_equilibrium(lk_lbm_opposite(q), 0, ux, uy);
    return net;
}

static account take_account(lk_lbm *solver)
{
    lk_arrays levels = {0};
    lk_assert_ok(lk_lbm_download(solver, &levels, LK_ERR));
    account sum = {0};
    for (size_t level = 0; level < levels.count; level++) {
        const double *f = levels.items[level].data;
        for (size_t i = 0; i < lk_array_count(&levels.items[level]); i++)
            if (!isnan(f[i]))
                sum.mass += (f[i] - lk_lbm_weight((int)(i % LK_LBM_Q))) / (level ? 4 : 1);
    }
    for (size_t x = 0; x < WIDTH; x++)
        sum.outflow +=
            outflow_of((double *)levels.items[0].data + ((HEIGHT - 2) * WIDTH + x) * LK_LBM_Q);
    lk_arrays_free(&levels);
    return sum;
}

static lk_status audit_transient(lk_lbm *solver, double *missing, lk_error *err)
{
    account now = take_account(solver);
    double expected = now.mass;
    for (int step = 0; step < AUDITED_STEPS; step++) {
        expected += INFLOW - now.outflow;
        lk_assert_ok(lk_lbm_step(solver, 1, LK_ERR));
        now = take_account(solver);
    }
    *missing = fabs(expected - now.mass) / (AUDITED_STEPS * INFLOW);
    if (!(*missing <= BUDGET_LIMIT))
        return lk_fail(err, LK_ERR_CHECK, "the budget is off by %.3g of the inflow", *missing);
    return LK_OK;
}

void slot_mass_budget_closes(void **state)
{
    lk_lbm_case setup = exact_case(WIDTH, HEIGHT);
    setup.boundary = LK_LBM_SLOT;
    setup.slot = SLOT;
    setup.speed = 0.001;
    if (*(const bool *)*state)
        add_middle_patch(&setup);

    lk_lbm *solver = start_solver(&setup);
    double missing = NAN;
    lk_assert_ok(audit_transient(solver, &missing, LK_ERR));
    lk_assert_ok(lk_lbm_step(solver, STEADY_STEPS - AUDITED_STEPS, LK_ERR));
    lk_assert_ok(lk_lbm_check_health(solver, LK_ERR));
    const double mismatch = fabs(take_account(solver).outflow / INFLOW - 1);
    lk_lbm_destroy(solver);
    lk_assert(mismatch <= STEADY_LIMIT, "the steady outflow is %.3g off the inflow", mismatch);
    lk_gate_note("the budget closes to %.2g of the inflow, and the steady outflow matches to %.2g",
                 missing, mismatch);

    /* Negative control: a slot that blows a millionth too hard. */
    setup.speed *= 1 + 1e-6;
    solver = start_solver(&setup);
    lk_assert_fails(audit_transient(solver, &missing, LK_ERR), LK_ERR_CHECK, "the budget is off");
    lk_lbm_destroy(solver);
}
