#include "hdf5_types.h"

#include <fnmatch.h>

static bool member_is(h5_id type, unsigned member, const char *pattern)
{
    char *name = lk_h5.Tget_member_name(type, member);
    h5_id part = lk_h5.Tget_member_type(type, member);
    const size_t bytes = lk_h5.Tget_size(part);
    const bool is = name && fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0 &&
                    lk_h5.Tget_class(part) == H5_FLOAT && (bytes == 4 || bytes == 8) &&
                    lk_h5.Tget_size(type) == 2 * bytes &&
                    lk_h5.Tget_member_offset(type, member) == member * bytes;
    lk_hdf5_release(&part);
    (void)lk_h5.free_memory(name);
    return is;
}

bool lk_hdf5_is_record(h5_id type)
{
    return lk_h5.Tget_class(type) == H5_COMPOUND &&
           !(lk_h5.Tget_nmembers(type) == 2 && member_is(type, 0, "r?(e|eal)") &&
             member_is(type, 1, "i?(m|mag)"));
}

lk_dtype lk_hdf5_dtype(h5_id type, bool *swapped)
{
    const int kind = lk_h5.Tget_class(type);
    if (kind == H5_ENUM || (kind == H5_COMPOUND && !lk_hdf5_is_record(type))) {
        h5_id inner = kind == H5_ENUM ? lk_h5.Tget_super(type) : lk_h5.Tget_member_type(type, 0);
        const lk_dtype dtype = lk_hdf5_dtype(inner, swapped);
        lk_hdf5_release(&inner);
        if (kind == H5_ENUM || dtype == LK_DTYPE_COUNT)
            return dtype;
        return dtype == LK_FLOAT32 ? LK_COMPLEX64 : LK_COMPLEX128;
    }
    const size_t bytes = lk_h5.Tget_size(type);
    if ((kind != H5_INTEGER && kind != H5_FLOAT && kind != H5_BITFIELD) || bytes == 0 ||
        bytes > 8 || (bytes & (bytes - 1)) || lk_h5.Tget_precision(type) != 8 * bytes)
        return LK_DTYPE_COUNT;
    *swapped =
        (lk_h5.Tget_order(type) == H5_BIG_ENDIAN) != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    const int step = __builtin_ctzll(bytes);
    static const size_t biases[] = {0, 15, 127, 1023};
    if (kind == H5_FLOAT)
        return step && lk_h5.Tget_ebias(type) == biases[step] ? (lk_dtype)(LK_FLOAT16 + step - 1)
                                                              : LK_DTYPE_COUNT;
    return (lk_dtype)((kind == H5_INTEGER && lk_h5.Tget_sign(type) ? LK_INT8 : LK_UINT8) + step);
}

static h5_form form_of(h5_id type, size_t *item_bytes)
{
    const int kind = lk_h5.Tget_class(type);
    if (kind == H5_STRING)
        return lk_h5.Tis_variable_str(type) > 0 ? H5_POINTER
               : lk_h5.Tget_strpad(type) == 2   ? H5_SPACED
                                                : H5_PADDED;
    if (kind != H5_SEQUENCE)
        return kind == H5_OPAQUE ? H5_BYTES : H5_NUMBERS;
    h5_id item = lk_h5.Tget_super(type);
    const bool plain = lk_hdf5_dtype(item, &(bool){false}) != LK_DTYPE_COUNT;
    *item_bytes = lk_h5.Tget_size(item);
    lk_hdf5_release(&item);
    return plain ? H5_COUNTED : H5_NUMBERS;
}

static lk_status describe(h5_element *element, lk_stored_array *stored, lk_error *err)
{
    lk_array *layout = &stored->layout;
    element->form = form_of(element->type, &element->item_bytes);
    stored->is_text = element->form != H5_NUMBERS;
    layout->dtype = stored->is_text ? LK_UINT64 : lk_hdf5_dtype(element->type, &stored->swapped);
    element->as_stored = !stored->is_text && layout->dtype != LK_DTYPE_COUNT;
    const int kind = lk_h5.Tget_class(element->type);
    if (kind == H5_ARRAY && layout->rank + lk_h5.Tget_array_ndims(element->type) <= LK_MAX_RANK) {
        layout->rank += lk_h5.Tget_array_dims2(element->type, layout->shape + layout->rank);
        h5_id item = lk_h5.Tget_super(element->type);
        layout->dtype = lk_hdf5_dtype(item, &stored->swapped);
        lk_hdf5_release(&item);
    } else if (layout->dtype == LK_DTYPE_COUNT && kind <= H5_FLOAT) {
        /* Such as a 12-bit integer, which a wider one holds exactly. */
        const h5_id native = lk_h5.Tget_native_type(element->type, 1);
        lk_hdf5_release(&element->type);
        element->type = native;
        layout->dtype = lk_hdf5_dtype(native, &stored->swapped);
    }
    element->bytes = lk_h5.Tget_size(element->type);
    if (layout->dtype != LK_DTYPE_COUNT)
        return LK_OK;
    return lk_fail(err, LK_ERR_UNAVAILABLE,
                   "it holds references, long doubles or nested sequences, which cannot be "
                   "compared; leave it out with --ignore");
}

/* libhdf5 picks members by name, so a record with only one member reads only that. */
static lk_status descend(h5_id type, const h5_route *route, size_t level, h5_element *element,
                         lk_stored_array *stored, lk_error *err)
{
    if (level == route->depth) {
        element->type = lk_h5.Tcopy(type);
        return describe(element, stored, err);
    }
    h5_id member = lk_h5.Tget_member_type(type, route->members[level]);
    lk_status status = descend(member, route, level + 1, element, stored, err);
    lk_hdf5_release(&member);
    LK_TRY(status);
    char *name = lk_h5.Tget_member_name(type, route->members[level]);
    const h5_id record = lk_h5.Tcreate(H5_COMPOUND, element->bytes);
    if (!name || lk_h5.Tinsert(record, name, 0, element->type) < 0)
        status = lk_hdf5_fail(err);
    (void)lk_h5.free_memory(name);
    lk_hdf5_release(&element->type);
    element->type = record;
    element->as_stored = false;
    return status;
}

lk_status lk_hdf5_element(h5_id type, const h5_route *route, h5_element *element,
                          lk_stored_array *stored, lk_error *err)
{
    return descend(type, route, 0, element, stored, err);
}

void lk_hdf5_intern(lk_array_file *file, const h5_element *element, const char *elements,
                    size_t count, uint64_t *values)
{
    for (size_t i = 0; i < count; i++) {
        const char *text = elements + i * element->bytes;
        size_t length = element->bytes;
        char *owned = NULL;
        if (element->form == H5_POINTER) {
            memcpy((void *)&owned, text, sizeof owned);
            length = owned ? strlen(owned) : 0;
        } else if (element->form == H5_COUNTED) {
            memcpy(&length, text, sizeof length);
            memcpy((void *)&owned, text + sizeof length, sizeof owned);
            length = owned ? length * element->item_bytes : 0;
        } else if (element->form != H5_BYTES) {
            while (length &&
                   (!text[length - 1] || (element->form == H5_SPACED && text[length - 1] == ' ')))
                length--;
        }
        values[i] = lk_array_file_intern(file, owned ?: text, length);
        if (owned)
            (void)lk_h5.free_memory(owned);
    }
}
