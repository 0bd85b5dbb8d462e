#include "physics.h"

#define ORDER(where, ...)                                                                          \
    converges_at_second_order, where, (&(const convergence_study){__VA_ARGS__})
#define COUETTE(where, ...) couette_torque_is_exact, where, (&(const couette_study){__VA_ARGS__})
#define SLOT(where, refined) slot_mass_budget_closes, where, (&(const bool){refined})
#define CASE(where, ...) benchmark_is_met, where, (&(const benchmark_study){__VA_ARGS__})
#define PHYSICAL(...) "{\"physical\": {" #__VA_ARGS__ "}}"

static const lk_gate gates[] = {
    {"dfg_2d1_d20", CASE(LK_ON_HOST, "dfg-2d1-d20.json", PHYSICAL("cells" : 10), "cd")},
    {"dfg_2d2_d10_20", CASE(LK_ON_HOST, "dfg-2d2-d10-20.json", "{\"patch\": null}", "cl_max")},
    {"cavity_re100_n64",
     CASE(LK_ON_HOST, "cavity-re100-n64.json", PHYSICAL("cells" : 16), "v_min")},
    {"viscous_start",
     CASE(LK_ON_HOST, "couette-start.json", PHYSICAL("lattice_speed" : 0.05), "middle_ux")},
    {"viscous_poiseuille",
     CASE(LK_ON_HOST, "poiseuille-viscous.json", "{\"rates\": [1.1, 1.2]}", "middle_ux")},
    {"faint_force", CASE(LK_ON_HOST, "faint-force.json", "{\"precision\": \"fp32\"}", "any_ux")},
    {"taylor_green", ORDER(LK_ON_HOST, TAYLOR_GREEN, false, 3)},
    {"taylor_green_patch", ORDER(LK_ON_HOST, TAYLOR_GREEN, true, 3)},
    {"poiseuille", ORDER(LK_ON_HOST, POISEUILLE, false, 3)},
    {"poiseuille_patch", ORDER(LK_ON_HOST, POISEUILLE, true, 2)},
    {"couette_r4", COUETTE(LK_ON_HOST, 4, 8, false, 2)},
    {"couette_r8", COUETTE(LK_ON_HOST, 8, 16, false, 0.5)},
    {"couette_r8_patch", COUETTE(LK_ON_HOST, 8, 24, true, 0.5)},
    {"slot", SLOT(LK_ON_HOST, false)},
    {"slot_patch", SLOT(LK_ON_HOST, true)},

    {"gpu_taylor_green", ORDER(LK_ON_GPU, TAYLOR_GREEN, false, 5)},
    {"gpu_taylor_green_patch", ORDER(LK_ON_GPU, TAYLOR_GREEN, true, 5)},
    {"gpu_poiseuille", ORDER(LK_ON_GPU, POISEUILLE, false, 4)},
    {"gpu_poiseuille_patch", ORDER(LK_ON_GPU, POISEUILLE, true, 4)},
    {"gpu_couette_r32", COUETTE(LK_ON_GPU, 32, 64, false, 0.1)},
    {"gpu_couette_r16_patch", COUETTE(LK_ON_GPU, 16, 48, true, 0.1)},
    {"gpu_slot_patch", SLOT(LK_ON_GPU, true)},
    {"gpu_cavity_re100_n128",
     CASE(LK_ON_GPU, "cavity-re100-n128.json", PHYSICAL("cells" : 16), "v_min")},
    {"gpu_cavity_re1000_n128",
     CASE(LK_ON_GPU, "cavity-re1000-n128.json", PHYSICAL("cells" : 64, "reynolds" : 900), "v_max")},
    {"gpu_dfg_2d1_d40", CASE(LK_ON_GPU, "dfg-2d1-d40.json", PHYSICAL("cells" : 10), "cd")},
    {"gpu_dfg_2d1_d20_40", CASE(LK_ON_GPU, "dfg-2d1-d20-40.json", PHYSICAL("cells" : 10), "cd")},
    {"gpu_dfg_2d1_d40_80", CASE(LK_ON_GPU, "dfg-2d1-d40-80.json", PHYSICAL("cells" : 10), "cd")},
    {"gpu_dfg_2d2_d20",
     CASE(LK_ON_GPU, "dfg-2d2-d20.json", PHYSICAL("viscosity" : 0.0012), "cl_max")},
    {"gpu_dfg_2d2_d40", CASE(LK_ON_GPU, "dfg-2d2-d40.json", PHYSICAL("cells" : 20), "cl_max")},
    {"gpu_dfg_2d2_d20_40",
     CASE(LK_ON_GPU, "dfg-2d2-d20-40.json", PHYSICAL("cells" : 10), "cl_max")},
    {"gpu_dfg_2d2_d40_80",
     CASE(LK_ON_GPU, "dfg-2d2-d40-80.json", PHYSICAL("lattice_speed" : 0.05), "cl_max")},
    {"gpu_dfg_2d3_d40", CASE(LK_ON_GPU, "dfg-2d3-d40.json", PHYSICAL("cells" : 20), "cl_max")},
};

LK_SUITE("physics", gates)
