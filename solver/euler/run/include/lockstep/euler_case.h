/* A case of the Euler solver: what its file says, and how to run it on the device or on the oracle.
 * docs/euler-cases.md has the format. */
#ifndef LOCKSTEP_EULER_CASE_H
#define LOCKSTEP_EULER_CASE_H

#include <lockstep/euler_box.h>
#include <lockstep/run.h>

LK_BEGIN_API

enum { LK_EULER_MAX_REGIONS = 1024, LK_EULER_MAX_PROBES = 64, LK_EULER_PROBE_NAME_SIZE = 41 };

typedef struct {
    double density, velocity[3], pressure;
} lk_euler_gas;

/* The gas in the cells whose centre is from `low` up to `high`, and within `radius` of `center`. */
typedef struct {
    lk_euler_gas gas;
    double low[3], high[3];
    double center[3], radius;
} lk_euler_region;

typedef struct {
    char name[LK_EULER_PROBE_NAME_SIZE];
    size_t cell;
} lk_euler_probe;

typedef struct {
    lk_euler_box box;
    int axes;   /* that the case names: a tube has one, and is a 2D box of one row */
    char *file; /* of the first state; regions are laid over it in their order. May be NULL */
    lk_euler_region *regions;
    size_t region_count;
    lk_euler_probe probes[LK_EULER_MAX_PROBES];
    size_t probe_count;
    lk_run_settings run;
} lk_euler_case;

/* Release a case that was read with lk_euler_case_free; after a failure it is empty. */
lk_status lk_euler_case_read(const char *path, lk_euler_case *setup, lk_error *err);
void lk_euler_case_free(lk_euler_case *setup);

/* Fills a state from lk_euler_box_state. `file_checksum` gets that of what was read from the file.
 */
lk_status lk_euler_case_start(const lk_euler_case *setup, lk_array *state, uint64_t *file_checksum,
                              lk_error *err);

lk_euler_gas lk_euler_gas_at(const lk_array *state, size_t cell);

/* A simulation that keeps no pointer into `setup`. The caller frees it, after a failure too. */
lk_status lk_euler_simulation(const lk_euler_case *setup, lk_euler_box_maker *make,
                              lk_simulation *simulation, lk_error *err);

LK_END_API
#endif
