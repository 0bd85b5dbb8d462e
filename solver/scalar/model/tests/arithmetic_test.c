/* The arithmetic that solver and oracle share, against textbook forms in long double. Parity cannot
 * see a mistake here, since both sides would make it. */
#include <lockstep/assert.h>
#include <lockstep/random.h>
#include <lockstep/scalar_engine.h>

enum { TRIALS = 4000 };

static void assert_near(long double got, long double want, long double bound, int trial)
{
    lk_assert(fabsl(got - want) <= bound, "trial %d: %.17Lg, not %.17Lg", trial, got, want);
}

static void koren_equals_its_limiter_form(void **state)
{
    (void)state;
    lk_random random = {1};
    for (int trial = 0; trial < TRIALS; trial++) {
        const double far = lk_random_uniform(&random, -1, 1),
                     up = lk_random_uniform(&random, -1, 1);
        const double down = lk_random_uniform(&random, -1, 1);
        const long double r = ((long double)up - far) / ((long double)down - up);
        const long double limiter = fmaxl(0, fminl(fminl(2 * r, (2 + r) / 3), 2));
        assert_near(lk_scalar_koren(far, up, down), up + limiter * (down - up) / 2, 1e-15L, trial);
    }
    assert_true(lk_scalar_koren(1.0, 1.0, 1.0) == 1.0);
    assert_true(lk_scalar_koren(2.0, 1.0, 1.0) == 1.0);
    assert_true(lk_scalar_koren(1.0, 1.0, 0.0) == 1.0);
}

/* From the cell means of exp(x), whose value at the face x = 0 is 1. */
static double face_error(double h)
{
    const double mean = expm1(h) / h;
    return fabs(lk_scalar_koren(mean * exp(-2 * h), mean * exp(-h), mean) - 1.0);
}

static void koren_is_third_order(void **state)
{
    (void)state;
    assert_near(log2(face_error(0.02) / face_error(0.01)), 3.0L, 0.02L, 0);
}

/* The divided difference of max(x, 0)^(n - 1) over the vertices' values. */
static long double textbook_share(const double *value, int count)
{
    long double share = 0;
    for (int vertex = 0; vertex < count; vertex++) {
        long double term = value[vertex] > 0;
        for (int other = 0; other < count; other++)
            if (other != vertex)
                term *= value[vertex] / ((long double)value[vertex] - value[other]);
        share += term;
    }
    return share;
}

static void simplex_shares_equal_the_divided_difference(void **state)
{
    (void)state;
    lk_random random = {2};
    for (int trial = 0; trial < TRIALS; trial++) {
        double value[4];
        for (int vertex = 0; vertex < 4; vertex++)
            value[vertex] = lk_random_uniform(&random, -1, 1);
        for (int count = 3; count <= 4; count++)
            assert_near(lk_scalar_fluid_share(value, count), textbook_share(value, count), 1e-12L,
                        trial);
    }
}

typedef struct {
    double normal[3], offset;
} plane;

static plane random_plane(lk_random *random)
{
    plane wall = {.offset = lk_random_uniform(random, -0.4, 0.4)};
    for (int axis = 0; axis < 3; axis++)
        wall.normal[axis] =
            lk_random_uniform(random, 0.1, 1) * (lk_random_below(random, 2) ? 1 : -1);
    const double length = sqrt(lk_scalar_dot3(wall.normal, wall.normal));
    for (int axis = 0; axis < 3; axis++)
        wall.normal[axis] /= length;
    return wall;
}

/* The distance in a cube of `side` cells around the origin. */
static void sample_plane(const plane *wall, int side, double *distance)
{
    for (int k = 0; k < side * side * side; k++) {
        const int x = k % side - side / 2, y = k / side % side - side / 2;
        const int z = k / side / side - side / 2;
        distance[k] = wall->offset + lk_scalar_dot3(wall->normal, (const double[]){x, y, z});
    }
}

/* By inclusion and exclusion over the corners: the fluid volume for power 3, the area for 2. */
static long double cube_measure(const plane *wall, int power)
{
    long double sum = 0;
    for (int corner = 0; corner < 8; corner++) {
        long double height = wall->offset, sign = 1;
        for (int axis = 0; axis < 3; axis++) {
            const int side = (corner >> axis) % 2 ? 1 : -1;
            height += 0.5L * side * wall->normal[axis];
            sign *= side / (long double)wall->normal[axis];
        }
        sum += sign * powl(fmaxl(height, 0), power);
    }
    return sum / (power == 3 ? 6 : 2);
}

static lk_scalar_patch cut_by(const plane *wall, double *kappa)
{
    double block[27], aperture[LK_SCALAR_FACES];
    lk_scalar_samples samples;
    sample_plane(wall, 3, block);
    lk_scalar_sample(block, &samples);
    *kappa = lk_scalar_kappa(&samples);
    for (int face = 0; face < LK_SCALAR_FACES; face++)
        aperture[face] = lk_scalar_mean_share(&samples, 4 * face, 4, 3);
    lk_scalar_patch walls[2];
    assert_int_equal(lk_scalar_cut_walls(&samples, aperture, walls), 1);
    return walls[0];
}

static void a_plane_cuts_a_cell_exactly(void **state)
{
    (void)state;
    lk_random random = {3};
    for (int trial = 0; trial < TRIALS; trial++) {
        const plane wall = random_plane(&random);
        double kappa = 0.0;
        const lk_scalar_patch facet = cut_by(&wall, &kappa);
        assert_near(kappa, cube_measure(&wall, 3), 1e-13L, trial);
        assert_near(facet.area, cube_measure(&wall, 2), 1e-13L, trial);
        double height = wall.offset;
        for (int axis = 0; axis < 3; axis++) {
            assert_near(facet.vector[axis], facet.area * wall.normal[axis], 1e-13L, trial);
            height += wall.normal[axis] * lk_scalar_patch_centroid(&facet, axis);
        }
        assert_near(height, 0, 1e-13L, trial);
    }
}

/* At a flat wall, a value in proportion to the distance from where it would meet the wall's is
 * steady: what a cell's neighbours give it, the wall takes. */
static void a_linear_profile_is_exact_at_a_flat_wall(void **state)
{
    (void)state;
    lk_random random = {4};
    for (int trial = 0; trial < TRIALS; trial++) {
        const plane wall = random_plane(&random);
        const lk_scalar_diffusion_terms terms = {
            .diffusion = 1.5,
            .slip = trial % 2 ? lk_random_uniform(&random, 0, 2) : 0,
            .exchanges = true};
        double block[27], gaps[LK_SCALAR_FACES], scaled[LK_SCALAR_FACES], aperture[LK_SCALAR_FACES];
        double kappa = 0.0;
        lk_scalar_samples samples;
        sample_plane(&wall, 3, block);
        lk_scalar_sample(block, &samples);
        const long double own = wall.offset + terms.slip;
        long double given = 0;
        for (int face = 0; face < LK_SCALAR_FACES; face++) {
            aperture[face] = lk_scalar_mean_share(&samples, 4 * face, 4, 3);
            gaps[face] = wall.offset + (face % 2 ? 1 : -1) * wall.normal[face / 2];
            scaled[face] = 7 * gaps[face];
            given += 1.5L * aperture[face] * (fmaxl(gaps[face] + terms.slip, 0) - own);
        }
        assert_near(lk_scalar_gap(7 * wall.offset, scaled), wall.offset, 1e-14L, trial);
        const double conductance = lk_scalar_wall_conductance(&terms, cut_by(&wall, &kappa).area,
                                                              wall.offset, aperture, gaps);
        assert_true(conductance > 0);
        if (own >= LK_SCALAR_LEAST_GAP)
            assert_near(conductance * own, given, 1e-12L, trial);
    }
}

/* The implicit upwind balance: kappa (new - old) = sum of inflow (its value - new). */
static void a_small_cell_takes_an_implicit_step(void **state)
{
    (void)state;
    const lk_scalar_faces faces = {{-3, 2, -1, 0, 2, 0}, {0.5, 9, -0.25, 9, 9, 9}};
    bool settled = true;
    const double mixed = lk_scalar_mixed(&faces, 0.01, 1.0, 1.0, &settled);
    assert_near(0.01L * (mixed - 1), 3 * (0.5L - mixed) + (-0.25L - mixed), 1e-15L, 0);
    assert_false(settled);
    assert_true(lk_scalar_mixed(&faces, 0.01, 1.0, mixed, &settled) == mixed && settled);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(koren_equals_its_limiter_form),
        cmocka_unit_test(koren_is_third_order),
        cmocka_unit_test(simplex_shares_equal_the_divided_difference),
        cmocka_unit_test(a_plane_cuts_a_cell_exactly),
        cmocka_unit_test(a_linear_profile_is_exact_at_a_flat_wall),
        cmocka_unit_test(a_small_cell_takes_an_implicit_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
