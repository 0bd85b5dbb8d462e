#include <internal/solver.h>

extern const lk_command lk_command_bench_euler;

const lk_solver lk_solver_euler = {"euler", .benchmarks = {&lk_command_bench_euler}};
