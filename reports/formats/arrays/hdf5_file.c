/* HDF5, and with it netCDF-4: the values of the selected dataset or attribute, a box at a time. */
#include "hdf5_chunks.h"
#include "hdf5_index.h"

#include <lockstep/file.h>

enum { CACHE_BYTES = 128 << 20, CACHE_SLOTS = 100003, MOST_ATTRIBUTE_BYTES = 1 << 30 };

typedef struct {
    h5_id root;
    h5_index index;
    /* Of the selected array. Its first `rank` axes are the dataset's, and the rest an element's. */
    h5_id object, space;
    int rank;
    h5_element element;
    h5_chunks chunks;
    bool has_cache;
    void *whole; /* of an attribute */
} hdf5_file;

static void deselect(hdf5_file *h)
{
    lk_hdf5_release(&h->element.type);
    lk_hdf5_release(&h->space);
    lk_hdf5_release(&h->object);
    lk_hdf5_chunks_free(&h->chunks);
    free(h->whole);
    h->whole = NULL;
    h->has_cache = false;
}

static void close_file(void *state)
{
    hdf5_file *h = state;
    deselect(h);
    lk_hdf5_index_free(&h->index);
    lk_hdf5_release(&h->root);
    free(h);
}

static lk_status open_file(lk_array_file *file, lk_error *err)
{
    LK_TRY(lk_hdf5_load(file->path, err));
    hdf5_file *h = file->state = calloc(1, sizeof *h);
    if (!h)
        return lk_fail(err, LK_ERR_MEMORY, "no memory to read %s", file->path);
    h->root = lk_h5.Fopen(file->path, 0, 0);
    if (h->root >= 0)
        return lk_hdf5_index(file, h->root, &h->index, err);
    const lk_status status = lk_hdf5_fail(err);
    lk_error_prefix(err, "%s", file->path);
    return status;
}

/* Takes over `type`. */
static lk_status describe(lk_array_file *file, h5_id type, lk_error *err)
{
    hdf5_file *h = file->state;
    lk_array *layout = &file->stored.layout;
    h->rank = layout->rank = lk_h5.Sget_simple_extent_dims(h->space, layout->shape, NULL);
    lk_status status = type < 0 || h->rank < 0 ? lk_hdf5_fail(err) : LK_OK;
    if (status == LK_OK && lk_h5.Sget_simple_extent_type(h->space) == H5_NULL_SPACE)
        h->rank = layout->rank = 1;
    if (status == LK_OK)
        status = lk_hdf5_element(type, &h->index.entries[file->selected].route, &h->element,
                                 &file->stored, err);
    lk_hdf5_release(&type);
    return status;
}

/* Reads `count` elements from an attribute, or else from the selection in the dataset. */
static lk_status fetch(lk_array_file *file, h5_id attribute, h5_id memory, size_t count,
                       void *values, lk_error *err)
{
    hdf5_file *h = file->state;
    char *texts = file->stored.is_text ? calloc(count, h->element.bytes) : NULL;
    if (file->stored.is_text && !texts)
        return lk_fail(err, LK_ERR_MEMORY, "no memory for its texts");
    void *target = texts ?: values;
    const int code = attribute
                         ? lk_h5.Aread(attribute, h->element.type, target)
                         : lk_h5.Dread(h->object, h->element.type, memory, h->space, 0, target);
    if (code >= 0 && texts)
        lk_hdf5_intern(file, &h->element, texts, count, values);
    free(texts);
    return code < 0 ? lk_hdf5_fail(err) : LK_OK;
}

static lk_status load_attribute(lk_array_file *file, h5_id attribute, lk_error *err)
{
    hdf5_file *h = file->state;
    h->space = lk_h5.Aget_space(attribute);
    LK_TRY(describe(file, lk_h5.Aget_type(attribute), err));
    const lk_array *layout = &file->stored.layout;
    const size_t bytes = lk_array_bytes(layout);
    h->whole = bytes <= MOST_ATTRIBUTE_BYTES ? calloc(bytes + 1, 1) : NULL;
    if (!h->whole)
        return lk_fail(err, LK_ERR_INPUT, "an attribute of %zu bytes is too large", bytes);
    return bytes ? fetch(file, attribute, 0, lk_array_count(layout), h->whole, err) : LK_OK;
}

static bool holds(const char *folder, int length, const char *name, const char *dataset)
{
    lk_path path;
    if (lk_path_format(&path, NULL, "%.*s%s", length, folder, name) != LK_OK)
        return false;
    h5_id root = lk_h5.Fopen(path.text, 0, 0),
          object = root < 0 ? root : lk_h5.Oopen(root, dataset, 0);
    const bool found = object >= 0;
    lk_hdf5_release(&object);
    lk_hdf5_release(&root);
    return found;
}

/* libhdf5 gives fill values for a part of a virtual dataset that it does not find. It looks where
 * this does, and also by patterns and under a prefix. */
static lk_status check_parts(h5_id dataset, lk_error *err)
{
    h5_id plan = lk_h5.Dget_create_plist(dataset);
    size_t count = 0;
    lk_path own = {""}, name, part;
    if (lk_h5.Pget_layout(plan) == H5_VIRTUAL && !getenv("HDF5_VDS_PREFIX") &&
        lk_h5.Fget_name(dataset, own.text, sizeof own.text) > 0)
        (void)lk_h5.Pget_virtual_count(plan, &count);
    const int folder = (int)(basename(own.text) - own.text);
    lk_status status = LK_OK;
    for (size_t i = 0; i < count && status == LK_OK; i++) {
        if (lk_h5.Pget_virtual_filename(plan, i, name.text, sizeof name.text) < 0 ||
            lk_h5.Pget_virtual_dsetname(plan, i, part.text, sizeof part.text) < 0) {
            status = lk_hdf5_fail(err);
            break;
        }
        const char *path = strcmp(name.text, ".") == 0 ? own.text : name.text;
        const char *relative = *path == '/' ? basename(path) : path;
        if (!strchr(path, '%') && !strchr(part.text, '%') &&
            !holds(own.text, folder, relative, part.text) && !holds("", 0, path, part.text))
            status = lk_fail(err, LK_ERR_INPUT, "it is virtual, and its part %s in %s is missing",
                             part.text, path);
    }
    lk_hdf5_release(&plan);
    return status;
}

static lk_status select_array(lk_array_file *file, lk_error *err)
{
    hdf5_file *h = file->state;
    const h5_entry *entry = &h->index.entries[file->selected];
    deselect(h);
    file->stored.has_boxes = true;
    file->stored.scale = entry->scale;
    file->stored.offset = entry->offset;
    if (entry->link) {
        file->stored.layout.dtype = LK_UINT64;
        file->stored.is_text = file->stored.describes = true;
        return LK_OK;
    }
    if (entry->small) {
        const h5_small *small = entry->small;
        file->stored.layout = lk_array_view("", small->dtype, small->rank, small->words, NULL);
        file->stored.swapped = small->swapped;
        return LK_OK;
    }
    h->object = lk_h5.Oopen(h->root, entry->object, 0);
    if (h->object < 0)
        return lk_hdf5_fail(err);
    if (entry->attribute) {
        file->stored.describes = true;
        file->stored.is_structure = strcmp(entry->attribute, "scale_factor") == 0;
        h5_id attribute = lk_h5.Aopen(h->object, entry->attribute, 0);
        const lk_status status = load_attribute(file, attribute, err);
        lk_hdf5_release(&attribute);
        return status;
    }
    LK_TRY(check_parts(h->object, err));
    h->space = lk_h5.Dget_space(h->object);
    LK_TRY(describe(file, lk_h5.Dget_type(h->object), err));
    /* netCDF stores a dimension that is no variable as a scale with no values. */
    file->stored.describes =
        lk_h5.Aexists(h->object, "CLASS") > 0 && lk_h5.Dget_storage_size(h->object) == 0;
    return lk_hdf5_chunks_begin(&h->chunks, h->object, h->element.as_stored, &file->stored, err);
}

/* Boxes that cut through chunks would have each of them unpacked again and again. */
static void cache_cut_chunks(lk_array_file *file, const lk_box *box)
{
    hdf5_file *h = file->state;
    bool cuts = false;
    for (int axis = 0; axis < h->rank && file->stored.tile[axis]; axis++) {
        const size_t end = box->start[axis] + box->extent[axis];
        cuts |= end % file->stored.tile[axis] && end < file->stored.layout.shape[axis];
    }
    if (!cuts || h->has_cache)
        return;
    h5_id access = lk_h5.Dget_access_plist(h->object);
    (void)lk_h5.Pset_chunk_cache(access, CACHE_SLOTS,
                                 h->chunks.bytes > CACHE_BYTES ? h->chunks.bytes : CACHE_BYTES, 1);
    lk_hdf5_release(&h->object);
    h->object = lk_h5.Dopen2(h->root, h->index.entries[file->selected].object, access);
    lk_hdf5_release(&access);
    h->has_cache = true;
}

static lk_status read_elements(lk_array_file *file, const lk_box *box, void *values, lk_error *err)
{
    hdf5_file *h = file->state;
    cache_cut_chunks(file, box);
    if (h->rank > 0 &&
        lk_h5.Sselect_hyperslab(h->space, 0, box->start, NULL, box->extent, NULL) < 0)
        return lk_hdf5_fail(err);
    h5_id memory = lk_h5.Screate_simple(h->rank, box->extent, NULL);
    const lk_status status = fetch(file, 0, memory, lk_box_count(box, h->rank), values, err);
    lk_hdf5_release(&memory);
    return status;
}

static lk_status read_box(lk_array_file *file, const lk_box *box, void *values, lk_error *err)
{
    hdf5_file *h = file->state;
    const hdf5_file *twin = file->twin ? file->twin->state : NULL;
    const lk_array *layout = &file->stored.layout;
    const size_t size = lk_dtype_size(layout->dtype);
    const h5_entry *entry = &h->index.entries[file->selected];
    const void *whole = entry->link    ? (const void *)&entry->link
                        : entry->small ? entry->small->words + layout->rank
                                       : h->whole;
    if (whole) {
        lk_box_copy(values, box, whole, layout->shape, layout->rank, size);
        return LK_OK;
    }
    if (lk_hdf5_chunks_read(&h->chunks, twin ? &twin->chunks : NULL, h->object, &file->stored, box,
                            values))
        return LK_OK;
    if (h->rank == layout->rank)
        return read_elements(file, box, values, err);
    /* An element that is an array comes only whole. */
    lk_box inside = *box;
    size_t shape[LK_MAX_RANK];
    for (int axis = 0; axis < layout->rank; axis++) {
        shape[axis] = axis < h->rank ? box->extent[axis] : layout->shape[axis];
        inside.start[axis] = axis < h->rank ? 0 : box->start[axis];
    }
    void *elements = calloc(lk_box_count(box, h->rank), h->element.bytes);
    const lk_status status = elements ? read_elements(file, box, elements, err)
                                      : lk_fail(err, LK_ERR_MEMORY, "no memory to read it");
    if (status == LK_OK)
        lk_box_copy(values, &inside, elements, shape, layout->rank, size);
    free(elements);
    return status;
}

const lk_array_reader lk_hdf5_reader = {open_file, select_array, NULL, read_box, close_file};
