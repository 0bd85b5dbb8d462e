/* Says where a value is, and finds the volume behind an infinite eigenvalue. */
#include <lockstep/euler_batch.h>

#include <lockstep/euler_physics.h>

#include <float.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct {
    char text[96];
    int halo_axes; /* the axes along which the volume is in the halo */
} volume_place;

static volume_place locate(const lk_euler_batch *batch, int halo, size_t patch, size_t volume)
{
    const int size = batch->shape.patch_size, edge = size + 2 * halo, flat = (int)volume;
    const int at[3] = {flat % edge - halo, flat / edge % edge - halo, flat / edge / edge - halo};
    const bool has_z = batch->shape.dims == 3;
    volume_place place = {0};
    for (int axis = 0; axis < (has_z ? 3 : 2); axis++)
        place.halo_axes += at[axis] < 0 || at[axis] >= size;
    char z[16] = "";
    if (has_z)
        snprintf(z, sizeof z, ", %d", at[2]);
    snprintf(place.text, sizeof place.text, "patch %zu, volume (%d, %d%s)", batch->first + patch,
             at[0], at[1], z);
    return place;
}

void lk_euler_place(const lk_euler_batch *batch, const lk_array *array, size_t index, char *text,
                    size_t size)
{
    if (array == batch->eigenvalues) {
        snprintf(text, size, "patch %zu, eigenvalue", batch->first + index);
        return;
    }
    const size_t dims = (size_t)batch->shape.dims, volumes = lk_euler_volumes(batch->shape, 0);
    const size_t values = dims + 2 + (size_t)batch->shape.aux, all = batch->count * volumes;
    const bool soa = batch->layout == LK_EULER_SOA;
    const size_t unknown = soa ? index / all : index % values;
    const size_t volume = soa ? index % all : index / values;
    const volume_place place = locate(batch, 0, volume / volumes, volume % volumes);
    if (unknown == 0 || unknown == dims + 1)
        snprintf(text, size, "%s, %s", place.text, unknown ? "energy" : "density");
    else if (unknown <= dims)
        snprintf(text, size, "%s, %c momentum", place.text, "xyz"[unknown - 1]);
    else
        snprintf(text, size, "%s, auxiliary value %zu", place.text, unknown - dims - 2);
}

/* Finds the first volume whose pressure is at most `margin` times its energy, or worse. */
static lk_status scan(const lk_euler_batch *batch, const lk_array *array, size_t patch,
                      double margin, lk_error *err)
{
    const int dims = batch->shape.dims == 3 ? 3 : 2, halo = array == batch->input;
    for (size_t volume = 0; volume < lk_euler_volumes(batch->shape, halo); volume++) {
        lk_euler_state s = {{0}};
        for (int k = 0; k < dims + 2; k++)
            s.q[k] = lk_euler_get(array, lk_euler_index(batch, array, patch, volume, k));
        const double pressure = lk_euler_derive(dims, s).pressure;
        const bool density_ok = s.q[0] > 0 && isfinite(s.q[0]);
        if (density_ok && pressure > margin * fabs(s.q[dims + 1]) && isfinite(pressure))
            continue;
        const volume_place place = locate(batch, halo, patch, volume);
        if (place.halo_axes > 1)
            continue;
        return lk_fail(err, LK_ERR_CHECK, "%s: the %s is %.9g %s; it must be %s", place.text,
                       density_ok ? "pressure" : "density", density_ok ? pressure : s.q[0],
                       halo ? "in the input" : "after the update",
                       density_ok && pressure > 0 && isfinite(pressure)
                           ? "more than the round-off of the energy"
                           : "positive and finite");
    }
    return LK_OK;
}

lk_status lk_euler_batch_health(const lk_euler_batch *batch, lk_error *err)
{
    for (size_t patch = 0; patch < batch->count; patch++) {
        const double eigenvalue = lk_euler_get(batch->eigenvalues, patch);
        if (isfinite(eigenvalue))
            continue;
        /* The scan is in FP64, where a pressure that FP32 rounds away is still positive. */
        const double margin = batch->shape.dtype == LK_FLOAT32 ? 2 * FLT_EPSILON : 0;
        LK_TRY(scan(batch, batch->input, patch, margin, err));
        LK_TRY(scan(batch, batch->output, patch, margin, err));
        return lk_fail(err, LK_ERR_CHECK, "patch %zu: the eigenvalue is %g", batch->first + patch,
                       eigenvalue);
    }
    return LK_OK;
}
