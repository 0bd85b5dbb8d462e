/* The part of libhdf5 that is used, loaded when the first HDF5 file is met. It is declared here,
 * and has been the same from version 1.10 on, so that one build works with any system's library. */
#pragma once

#include <lockstep/status.h>

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

typedef int64_t h5_id; /* negative after a failure; 0 for a default */

enum { H5_GROUP = 2, H5_DATASET = 5 };
enum { H5_HARD_LINK, H5_SOFT_LINK };
enum {
    H5_CHUNKED = 2,
    H5_VIRTUAL = 3,
    H5_NULL_SPACE = 2,
    H5_BIG_ENDIAN = 1,
    H5_DEFLATE = 1,
    H5_SHUFFLE = 2
};
enum {
    H5_INTEGER,
    H5_FLOAT,
    H5_STRING = 3,
    H5_BITFIELD,
    H5_OPAQUE,
    H5_COMPOUND,
    H5_REFERENCE,
    H5_ENUM,
    H5_SEQUENCE,
    H5_ARRAY
};

typedef struct {
    h5_id owner, major, minor;
    unsigned line;
    const char *function, *file, *description;
} h5_fault;

/* For a link, `info` starts with its type. */
typedef int h5_visitor(h5_id parent, const char *name, const int *info, void *context);
typedef int h5_fault_visitor(unsigned depth, const h5_fault *fault, void *context);

/* The third word is the suffix that a function has in later versions, which keep it unchanged. */
#define LK_HDF5_FUNCTIONS(F)                                                                       \
    F(int, open, "", void)                                                                         \
    F(int, free_memory, "", void *)                                                                \
    F(int, Eset_auto2, "", h5_id, void *, void *)                                                  \
    F(int, Ewalk2, "", h5_id, int, h5_fault_visitor *, void *)                                     \
    F(int, Idec_ref, "", h5_id)                                                                    \
    F(int, Iget_type, "", h5_id)                                                                   \
    F(h5_id, Fopen, "", const char *, unsigned, h5_id)                                             \
    F(ssize_t, Fget_name, "", h5_id, char *, size_t)                                               \
    F(ssize_t, Rget_name, "", h5_id, int, const void *, char *, size_t)                            \
    F(h5_id, Oopen, "", h5_id, const char *, h5_id)                                                \
    F(int, Lvisit, "2", h5_id, int, int, h5_visitor *, void *)                                     \
    F(int, Lget_val, "", h5_id, const char *, void *, size_t, h5_id)                               \
    F(int, Aiterate2, "", h5_id, int, int, uint64_t *, h5_visitor *, void *)                       \
    F(int, Aexists, "", h5_id, const char *)                                                       \
    F(h5_id, Aopen, "", h5_id, const char *, h5_id)                                                \
    F(h5_id, Aget_type, "", h5_id)                                                                 \
    F(h5_id, Aget_space, "", h5_id)                                                                \
    F(int, Aread, "", h5_id, h5_id, void *)                                                        \
    F(h5_id, Dopen2, "", h5_id, const char *, h5_id)                                               \
    F(h5_id, Dget_type, "", h5_id)                                                                 \
    F(h5_id, Dget_space, "", h5_id)                                                                \
    F(h5_id, Dget_create_plist, "", h5_id)                                                         \
    F(h5_id, Dget_access_plist, "", h5_id)                                                         \
    F(uint64_t, Dget_storage_size, "", h5_id)                                                      \
    F(int, Dread, "", h5_id, h5_id, h5_id, h5_id, h5_id, void *)                                   \
    F(int, Dget_chunk_storage_size, "", h5_id, const size_t *, size_t *)                           \
    F(int, Dread_chunk, "1", h5_id, h5_id, const size_t *, uint32_t *, void *)                     \
    F(int, Pget_layout, "", h5_id)                                                                 \
    F(int, Pget_chunk, "", h5_id, int, size_t *)                                                   \
    F(int, Pget_virtual_count, "", h5_id, size_t *)                                                \
    F(ssize_t, Pget_virtual_filename, "", h5_id, size_t, char *, size_t)                           \
    F(ssize_t, Pget_virtual_dsetname, "", h5_id, size_t, char *, size_t)                           \
    F(int, Pget_nfilters, "", h5_id)                                                               \
    F(int, Pget_filter2, "", h5_id, unsigned, unsigned *, size_t *, unsigned *, size_t, char *,    \
      unsigned *)                                                                                  \
    F(int, Pset_chunk_cache, "", h5_id, size_t, size_t, double)                                    \
    F(int, Zfilter_avail, "", int)                                                                 \
    F(h5_id, Screate_simple, "", int, const size_t *, const size_t *)                              \
    F(int, Sget_simple_extent_type, "", h5_id)                                                     \
    F(int, Sget_simple_extent_dims, "", h5_id, size_t *, size_t *)                                 \
    F(int, Sselect_hyperslab, "", h5_id, int, const size_t *, const size_t *, const size_t *,      \
      const size_t *)                                                                              \
    F(h5_id, Tcopy, "", h5_id)                                                                     \
    F(h5_id, Tcreate, "", int, size_t)                                                             \
    F(int, Tinsert, "", h5_id, const char *, size_t, h5_id)                                        \
    F(int, Tget_class, "", h5_id)                                                                  \
    F(size_t, Tget_size, "", h5_id)                                                                \
    F(size_t, Tget_precision, "", h5_id)                                                           \
    F(size_t, Tget_ebias, "", h5_id)                                                               \
    F(int, Tget_order, "", h5_id)                                                                  \
    F(int, Tget_sign, "", h5_id)                                                                   \
    F(int, Tget_strpad, "", h5_id)                                                                 \
    F(h5_id, Tget_super, "", h5_id)                                                                \
    F(h5_id, Tget_native_type, "", h5_id, int)                                                     \
    F(int, Tis_variable_str, "", h5_id)                                                            \
    F(int, Tget_nmembers, "", h5_id)                                                               \
    F(char *, Tget_member_name, "", h5_id, unsigned)                                               \
    F(int, Tget_member_value, "", h5_id, unsigned, void *)                                         \
    F(h5_id, Tget_member_type, "", h5_id, unsigned)                                                \
    F(size_t, Tget_member_offset, "", h5_id, unsigned)                                             \
    F(int, Tget_array_ndims, "", h5_id)                                                            \
    F(int, Tget_array_dims2, "", h5_id, size_t *)

_Static_assert(sizeof(size_t) == sizeof(uint64_t), "size_t stands for hsize_t");

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member */
#define LK_HDF5_MEMBER(type, name, suffix, ...) type (*name)(__VA_ARGS__);
typedef struct {
    LK_HDF5_FUNCTIONS(LK_HDF5_MEMBER)
} lk_hdf5_library;

/* Valid after lk_hdf5_load. Like the library itself, it is for one thread at a time. */
extern lk_hdf5_library lk_h5;

/* LK_ERR_UNAVAILABLE, with the remedy, if there is no library to read `path` with. */
lk_status lk_hdf5_load(const char *path, lk_error *err);

/* LK_ERR_INPUT with the cause of the latest call's failure. */
lk_status lk_hdf5_fail(lk_error *err);

/* Closes an identifier of any kind, if it is one, and zeroes it. */
void lk_hdf5_release(h5_id *id);
