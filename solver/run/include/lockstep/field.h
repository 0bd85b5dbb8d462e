/* Fields on uniform grids, and the files that show them. */
#ifndef LOCKSTEP_FIELD_H
#define LOCKSTEP_FIELD_H

#include <lockstep/array.h>

LK_BEGIN_API

enum { LK_MAX_GRIDS = 2 };

typedef struct {
    const char *name; /* "coarse" */
    int rank;         /* 2 or 3 */
    size_t cells[3];  /* along x, y and z */
    double origin[3]; /* the lower corner of the first cell */
    double spacing;
    lk_arrays fields; /* NaN in the first field marks a cell that is not to be shown */
} lk_grid;

/* Adds a field of doubles at the cell centres, all NaN, of shape ([z,] y, x [, components]). */
lk_status lk_grid_add(lk_grid *grid, const char *name, size_t components, double **values,
                      lk_error *err);

typedef struct {
    lk_grid grids[LK_MAX_GRIDS]; /* coarsest first; a finer one covers part of it */
    size_t grid_count;
    /* The scalar field that becomes NAME.png; in 3D, its middle slice in z. NULL for none. */
    const char *pictured;
} lk_scene;

void lk_scene_free(lk_scene *scene);

/* Writes STEM.vti. Two grids become STEM_NAME.vti each, and STEM.vtm, which joins them. */
lk_status lk_scene_write_vtk(const lk_scene *scene, const char *folder, const char *stem,
                             double time, lk_error *err);

/* Writes each field, with the cell centres "x", "y" and "z". The arrays of a finer grid have its
 * name and an underscore in front. */
lk_status lk_scene_write_npz(const lk_scene *scene, const char *path, lk_error *err);

/* Draws the pictured field, y upwards, and gives the values at the ends of its colour scale. */
lk_status lk_scene_write_png(const lk_scene *scene, const char *path, double scale[2],
                             lk_error *err);

LK_END_API
#endif
