#include "hdf5_index.h"

#include <lockstep/text.h>

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

enum { MOST_EXTERNAL_DEPTH = 8, SMALL_BYTES = 32 << 10, ALL_SMALL_BYTES = 32 << 20 };

typedef struct {
    lk_array_file *file;
    h5_index *index;
    const char *path; /* of the object or group that is being looked at; "" for the root */
    int depth;
    lk_error *fault;
    size_t dataset; /* 1 + the entry whose attributes are being looked at, or 0 */
    bool in_other_file;
} walk;

static lk_status add_entry(const walk *w, const char *name, h5_entry entry)
{
    h5_entry *added = LK_APPEND(w->index->entries, w->index->count);
    if (added) {
        *added = entry;
        added->object = strdup(*w->path ? w->path : "/");
        added->attribute = entry.attribute ? strdup(entry.attribute) : NULL;
    }
    if (!added || !added->object || !added->attribute != !entry.attribute)
        return lk_fail(w->fault, LK_ERR_MEMORY, "no memory to list it");
    return lk_array_file_add(w->file, name, w->fault);
}

/* What each label of an enumeration stands for. FALSE and TRUE are how Booleans are stored. */
static lk_status add_labels(const walk *w, const char *name, h5_id type)
{
    const size_t bytes = lk_h5.Tget_size(type);
    const bool big_endian = lk_h5.Tget_order(type) == H5_BIG_ENDIAN;
    lk_status status = LK_OK;
    for (int i = 0; bytes <= sizeof(uint64_t) && i < lk_h5.Tget_nmembers(type) && status == LK_OK;
         i++) {
        unsigned char stored[sizeof(uint64_t)] = {0};
        char *label = lk_h5.Tget_member_name(type, (unsigned)i);
        if (!label || lk_h5.Tget_member_value(type, (unsigned)i, stored) < 0)
            status = lk_hdf5_fail(w->fault);
        uint64_t value = 0;
        for (size_t b = 0; b < bytes; b++)
            value = value << 8 | stored[big_endian ? b : bytes - 1 - b];
        if (label && status == LK_OK &&
            (value > 1 || strcmp(label, value ? "TRUE" : "FALSE") != 0)) {
            char number[24];
            const size_t length = (size_t)snprintf(number, sizeof number, "%" PRIu64, value);
            lk_text full = {0};
            lk_text_printf(&full, "%s/@ENUM_%s", name, label);
            status = add_entry(w, lk_text_string(&full),
                               (h5_entry){.link = lk_array_file_intern(w->file, number, length)});
            lk_text_free(&full);
        }
        (void)lk_h5.free_memory(label);
    }
    return status;
}

static lk_status add_members(const walk *w, const char *name, h5_id type, h5_entry entry)
{
    if (lk_h5.Tget_class(type) == H5_ENUM)
        LK_TRY(add_labels(w, name, type));
    if (!lk_hdf5_is_record(type) || entry.route.depth == H5_MOST_NESTING)
        return add_entry(w, name, entry);
    lk_status status = LK_OK;
    entry.route.depth++;
    for (int i = 0; i < lk_h5.Tget_nmembers(type) && status == LK_OK; i++) {
        entry.route.members[entry.route.depth - 1] = (unsigned)i;
        char *own = lk_h5.Tget_member_name(type, (unsigned)i);
        h5_id member = lk_h5.Tget_member_type(type, (unsigned)i);
        lk_text full = {0};
        lk_text_printf(&full, "%s/%s", name, own ?: "");
        status = add_members(w, lk_text_string(&full), member, entry);
        lk_text_free(&full);
        lk_hdf5_release(&member);
        (void)lk_h5.free_memory(own);
    }
    return status;
}

/* Texts that tell when, where and by what a file was written. */
static const char provenance[] =
    "@(time|source|file|?(*[-_ .])@(history|date|datetime|timestamp|created|creation|creator|"
    "modified|generated|written|host|hostname|user|username|author|version|commit|git|revision|"
    "uuid|tracking|command|cmdline|path|filename|provenance|software|nco|cdo|cdi)?([-_ .]*))";

/* The others that are left out are the bookkeeping of netCDF and of dimensions. */
static bool is_compared(const char *name, h5_id type)
{
    const int kind = lk_h5.Tget_class(type);
    if (kind == H5_STRING && fnmatch(provenance, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
        return false;
    return kind != H5_REFERENCE &&
           fnmatch("@(CLASS|NAME|@(REFERENCE|DIMENSION)_LIST|_@(Netcdf4|nc|NC)*)", name,
                   FNM_EXTMATCH) != 0;
}

/* The first scale of each axis, as u(x, y) is not u(y, x). Returns how many axes there are. */
static size_t read_axes(h5_id attribute, h5_id type, uint64_t references[LK_MAX_RANK])
{
    struct {
        size_t count;
        uint64_t *references;
    } lists[LK_MAX_RANK] = {0};
    size_t shape[LK_MAX_RANK];
    h5_id space = lk_h5.Aget_space(attribute), item = lk_h5.Tget_super(type);
    const bool read = lk_h5.Tget_class(type) == H5_SEQUENCE &&
                      lk_h5.Tget_class(item) == H5_REFERENCE &&
                      lk_h5.Tget_size(item) == sizeof *references &&
                      lk_h5.Sget_simple_extent_dims(space, shape, NULL) == 1 &&
                      shape[0] <= LK_MAX_RANK && lk_h5.Aread(attribute, type, lists) >= 0;
    lk_hdf5_release(&item);
    lk_hdf5_release(&space);
    for (size_t axis = 0; read && axis < shape[0]; axis++) {
        references[axis] = lists[axis].count ? *lists[axis].references : 0;
        (void)lk_h5.free_memory(lists[axis].references);
    }
    return read ? shape[0] : 0;
}

static lk_status add_axes(const walk *w, const char *name, h5_id object, h5_id attribute,
                          h5_id type)
{
    uint64_t references[LK_MAX_RANK];
    const size_t rank = read_axes(attribute, type, references);
    if (rank == 0)
        return LK_OK;
    lk_table_entry *known = lk_table_add(&w->index->axes, references, rank * sizeof *references);
    if (!known)
        return lk_fail(w->fault, LK_ERR_MEMORY, "no memory to list it");
    uint64_t text = w->in_other_file ? 0 : known->value;
    if (!text) {
        lk_text names = {0};
        for (size_t axis = 0; axis < rank; axis++) {
            char scale[1024] = "";
            if (references[axis])
                (void)lk_h5.Rget_name(object, 0, &references[axis], scale, sizeof scale);
            lk_text_printf(&names, "%s%s", axis ? ", " : "", scale + (*scale == '/'));
        }
        text = lk_array_file_intern(w->file, lk_text_string(&names), names.length);
        lk_text_free(&names);
    }
    known->value = w->in_other_file ? known->value : text;
    return text ? add_entry(w, name, (h5_entry){.link = text}) : LK_OK;
}

/* 0 unless the attribute is one floating-point number. */
static double number_in(h5_id attribute, h5_id type)
{
    union {
        float narrow;
        double wide;
    } number = {.wide = 0};
    size_t shape[LK_MAX_RANK];
    h5_id space = lk_h5.Aget_space(attribute), native = lk_h5.Tget_native_type(type, 1);
    const int rank = lk_h5.Sget_simple_extent_dims(space, shape, NULL);
    const lk_dtype dtype = lk_hdf5_dtype(native, &(bool){false});
    if ((rank == 0 || (rank == 1 && shape[0] == 1)) && (dtype == LK_FLOAT32 || dtype == LK_FLOAT64))
        (void)lk_h5.Aread(attribute, native, &number);
    lk_hdf5_release(&native);
    lk_hdf5_release(&space);
    return dtype == LK_FLOAT32 ? (double)number.narrow : number.wide;
}

static int visit_attribute(h5_id object, const char *name, const int *info, void *context)
{
    (void)info;
    const walk *w = context;
    h5_id attribute = lk_h5.Aopen(object, name, 0), type = lk_h5.Aget_type(attribute);
    lk_text full = {0};
    lk_text_printf(&full, "%s%s@%s", w->path, *w->path ? "/" : "", name);
    lk_status status = type < 0 ? lk_hdf5_fail(w->fault) : LK_OK;
    if (status == LK_OK && is_compared(name, type))
        status = add_members(w, lk_text_string(&full), type, (h5_entry){.attribute = (char *)name});
    if (status == LK_OK && strcmp(name, "DIMENSION_LIST") == 0)
        status = add_axes(w, lk_text_string(&full), object, attribute, type);
    if (w->dataset && strcmp(name, "scale_factor") == 0)
        w->index->entries[w->dataset - 1].scale = number_in(attribute, type);
    if (w->dataset && strcmp(name, "add_offset") == 0)
        w->index->entries[w->dataset - 1].offset = number_in(attribute, type);
    lk_text_free(&full);
    lk_hdf5_release(&type);
    lk_hdf5_release(&attribute);
    return status == LK_OK ? 0 : -1;
}

static lk_status outcome(const walk *w, int code)
{
    return code >= 0 || w->fault->status != LK_OK ? w->fault->status : lk_hdf5_fail(w->fault);
}

/* NULL unless the dataset is small, of plain numbers, and can be read. */
static h5_small *read_small(h5_index *index, h5_id dataset, h5_id type)
{
    const uint64_t stored_bytes = lk_h5.Dget_storage_size(dataset);
    if (stored_bytes == 0 || stored_bytes > SMALL_BYTES || index->small_bytes > ALL_SMALL_BYTES)
        return NULL;
    bool swapped = false;
    const lk_dtype dtype = lk_hdf5_dtype(type, &swapped);
    size_t shape[LK_MAX_RANK];
    h5_id space = lk_h5.Dget_space(dataset);
    const int rank = lk_h5.Sget_simple_extent_dims(space, shape, NULL);
    lk_hdf5_release(&space);
    if (dtype == LK_DTYPE_COUNT || rank < 0 || rank > LK_MAX_RANK)
        return NULL;
    size_t bytes = lk_dtype_size(dtype);
    for (int axis = 0; axis < rank; axis++)
        if (__builtin_mul_overflow(bytes, shape[axis], &bytes) || bytes > SMALL_BYTES)
            return NULL;
    h5_small *small = calloc(1, sizeof *small + (size_t)rank * sizeof *shape + bytes);
    if (!small || lk_h5.Dread(dataset, type, 0, 0, 0, small->words + rank) < 0) {
        free(small);
        return NULL;
    }
    *small = (h5_small){dtype, swapped, rank};
    memcpy(small->words, shape, (size_t)rank * sizeof *shape);
    index->small_bytes += bytes;
    return small;
}

static h5_visitor visit_link;

static lk_status add_object(walk *w, h5_id object, bool with_children)
{
    if (lk_h5.Iget_type(object) == H5_DATASET) {
        h5_id type = lk_h5.Dget_type(object);
        const lk_status status = add_members(w, w->path, type, (h5_entry){0});
        if (status == LK_OK && !lk_hdf5_is_record(type)) {
            w->dataset = w->index->count;
            w->index->entries[w->dataset - 1].small = read_small(w->index, object, type);
        }
        lk_hdf5_release(&type);
        LK_TRY(status);
    }
    LK_TRY(outcome(w, lk_h5.Aiterate2(object, 0, 0, NULL, visit_attribute, w)));
    if (!with_children || lk_h5.Iget_type(object) != H5_GROUP)
        return LK_OK;
    if (++w->depth > MOST_EXTERNAL_DEPTH)
        return lk_fail(w->fault, LK_ERR_INPUT, "external links lead more than %d files deep at %s",
                       MOST_EXTERNAL_DEPTH, w->path);
    return outcome(w, lk_h5.Lvisit(object, 0, 0, visit_link, w));
}

/* libhdf5 goes down hard links itself. A group behind a soft link is met under its own name too. */
static int visit_link(h5_id group, const char *name, const int *info, void *context)
{
    walk w = *(const walk *)context;
    lk_text path = {0};
    lk_text_printf(&path, "%s%s%s", w.path, *w.path ? "/" : "", name);
    w.path = lk_text_string(&path);
    w.in_other_file |= *info != H5_HARD_LINK;
    h5_id object = lk_h5.Oopen(group, name, 0);
    lk_status status;
    if (*info == H5_SOFT_LINK && (object < 0 || lk_h5.Iget_type(object) != H5_DATASET)) {
        char target[4096] = "";
        (void)lk_h5.Lget_val(group, name, target, sizeof target - 1, 0);
        status = add_entry(
            &w, w.path, (h5_entry){.link = lk_array_file_intern(w.file, target, strlen(target))});
    } else if (object < 0) {
        status = add_entry(&w, w.path, (h5_entry){0}); /* an error, unless it is ignored */
    } else {
        status = add_object(&w, object, *info != H5_HARD_LINK);
    }
    lk_hdf5_release(&object);
    lk_text_free(&path);
    return status == LK_OK ? 0 : -1;
}

lk_status lk_hdf5_index(lk_array_file *file, h5_id root, h5_index *index, lk_error *err)
{
    lk_error fault = {0};
    h5_id group = lk_h5.Oopen(root, "/", 0);
    const lk_status status =
        add_object(&(walk){.file = file, .index = index, .path = "", .fault = &fault}, group, true);
    lk_hdf5_release(&group);
    return status == LK_OK ? LK_OK : lk_fail(err, status, "%s: %s", file->path, fault.message);
}

void lk_hdf5_index_free(h5_index *index)
{
    for (size_t i = 0; i < index->count; i++) {
        free(index->entries[i].object);
        free(index->entries[i].attribute);
        free(index->entries[i].small);
    }
    free(index->entries);
    lk_table_clear(&index->axes);
}
