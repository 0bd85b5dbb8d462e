/* NumPy's .npy and .npz files, whole. array_file.h reads them piece by piece. */
#ifndef LOCKSTEP_NPY_H
#define LOCKSTEP_NPY_H

#include <lockstep/array.h>

LK_BEGIN_API

/* Both writers use a temporary name and then rename, and give the same bytes for the same data. */
lk_status lk_npy_write(const char *path, const lk_array *array, lk_error *err);

/* One uncompressed member for each of `count` > 0 arrays, whose names must differ. */
lk_status lk_npz_write(const char *path, const lk_array *arrays, size_t count, lk_error *err);

/* Fills the empty `set` from a .npy file, whose one array is named "", or from a .npz file. Values
 * come in C order and the host's byte order. On failure the set is empty. */
lk_status lk_npy_read(const char *path, lk_arrays *set, lk_error *err);

LK_END_API

#endif
