/* One Rusanov update of a batch of Euler patches, in variants that all give the same bits. */
#ifndef LOCKSTEP_EULER_H
#define LOCKSTEP_EULER_H

#include <lockstep/device.h>
#include <lockstep/euler_batch.h>
#include <lockstep/euler_box.h>
#include <lockstep/stepper.h>

LK_BEGIN_API

typedef enum {
    LK_EULER_HOST_CALLBACK, /* flux and eigenvalue are called through pointers */
    LK_EULER_HOST_INLINE,   /* they are inlined, and the loops are vectorised */
    LK_EULER_DEVICE
} lk_euler_engine;

/* The stages are: physics of each input volume, update, largest eigenvalue. */
typedef enum {
    LK_EULER_BATCHED,   /* each stage over all patches */
    LK_EULER_PATCHWISE, /* all stages for one patch */
    LK_EULER_VOLUMEWISE /* all stages for one volume, with no scratch memory */
} lk_euler_order;

typedef enum {
    LK_EULER_RESIDENT, /* data moves in load and fetch */
    LK_EULER_COPY,     /* data moves in and out in every update */
    LK_EULER_MANAGED   /* pages move when they are touched */
} lk_euler_memory;

/* Managed memory is for small batches: the most bytes of input and output. */
enum { LK_EULER_MANAGED_LIMIT = 256 << 20 };

typedef struct {
    lk_euler_engine engine;
    lk_euler_order order;
    lk_euler_layout layout;
    bool openmp;            /* host only: patches are spread over threads */
    lk_euler_memory memory; /* device only */
} lk_euler_variant;

enum { LK_EULER_VARIANTS = 42, LK_EULER_NAME_SIZE = 64 };

/* Every variant once, for 0 <= index < LK_EULER_VARIANTS: first the host's, then the device's. */
lk_euler_variant lk_euler_variant_at(size_t index);

/* Such as "host-inline-patchwise-soa-serial" or "device-batched-aos-copy". */
void lk_euler_variant_name(lk_euler_variant variant, char name[LK_EULER_NAME_SIZE]);

/* LK_ERR_ARGUMENT, with the reason, if the variant does not take a batch of this size. */
lk_status lk_euler_variant_check(lk_euler_variant variant, lk_euler_shape shape, size_t count,
                                 lk_error *err);

/* The host memory that the variant needs for each patch, beyond the batch. */
size_t lk_euler_host_scratch_bytes(lk_euler_variant variant, lk_euler_shape shape);

typedef struct lk_euler lk_euler;

/* Binds a variant to a batch of its layout and allocates all that it needs. The batch and the
 * device must outlive it. A host variant ignores `device`. On failure nothing stays allocated. */
lk_status lk_euler_create(lk_euler_variant variant, lk_euler_batch *batch, lk_device *device,
                          lk_euler **out, lk_error *err);

/* Accepts NULL. */
void lk_euler_destroy(lk_euler *solver);

/* Takes the batch's present input, dt and sizes, and sets the results to NaN, on the device too. */
lk_status lk_euler_load(lk_euler *solver, lk_error *err);

/* Computes the results of what was loaded, and waits for them. `compute_seconds`, if given, gets
 * the time of the loops or kernels alone. After a failure, only a new load is accepted. */
lk_status lk_euler_update(lk_euler *solver, double *compute_seconds, lk_error *err);

/* Brings the results into the batch, then applies lk_euler_batch_health. */
lk_status lk_euler_fetch(lk_euler *solver, lk_error *err);

/* Load, update and fetch. */
lk_status lk_euler_apply(lk_euler *solver, lk_error *err);

/* A periodic box as a stepper, from a state made by lk_euler_grid_state. A step fills the halos on
 * the host and applies the variant. It shows "state" and the largest "eigenvalue" of the last step.
 * `batch`, if given, receives the stepper's own batch, whose dt may be changed between steps. */
lk_status lk_euler_domain_create(const lk_euler_grid *grid, const lk_array *start,
                                 lk_euler_variant variant, lk_device *device, lk_stepper *out,
                                 lk_euler_batch **batch, lk_error *err);

/* A box with sides on device 0, which it opens for itself. It stays there between steps. */
lk_euler_box_maker lk_euler_box_open;

/* The CRC-32 of the embedded kernels of one precision. */
uint64_t lk_euler_kernel_checksum(lk_dtype dtype);

LK_END_API
#endif
