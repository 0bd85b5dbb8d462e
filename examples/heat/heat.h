/* Heat on a square plate whose edges wrap round, by explicit steps: a solver and its oracle. */
#ifndef HEAT_H
#define HEAT_H

#ifdef __cplusplus
extern "C" {
#endif

/* Diffusivity * dt / dx^2. The scheme is stable up to 1/4. */
#define HEAT_RATE 0.2F

/* Takes `steps` steps on the GPU. `plate` is n * n temperatures, row by row, with n >= 3.
 * Returns NULL, or what went wrong. */
const char *heat_solve(float *plate, int n, int steps);

/* The same on the CPU, with the same order of operations and so the same bits. */
const char *heat_oracle(float *plate, int n, int steps);

/* Fills a plate with temperatures that differ from cell to cell and are the same on any machine. */
void heat_start(float *plate, int n);

#ifdef __cplusplus
}
#endif
#endif
