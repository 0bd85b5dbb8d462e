/* Golden results store these checksums, so nothing here may change. */
#include <lockstep/compare.h>

#include "value_bits.h"

/* One to one in each argument, which is why a single changed value always shows. */
static uint64_t absorb(uint64_t sum, uint64_t value)
{
    sum = (sum ^ value) * UINT64_C(0x9E3779B97F4A7C15);
    return sum ^ sum >> 32;
}

static uint64_t absorb_text(uint64_t sum, const char *text)
{
    for (; *text; text++)
        sum = absorb(sum, (unsigned char)*text);
    return absorb(sum, 0);
}

uint64_t lk_checksum(const lk_array *array)
{
    const lk_value_bits type = lk_value_bits_of(array->dtype);
    uint64_t sum = absorb(absorb_text(0, lk_dtype_name(array->dtype)), (uint64_t)array->rank);
    for (int axis = 0; axis < array->rank; axis++)
        sum = absorb(sum, array->shape[axis]);
    const size_t parts = lk_array_count(array) * type.parts;
    for (size_t i = 0; i < parts; i++) {
        const uint64_t bits = lk_part_load(&type, array->data, i);
        sum = absorb(sum, lk_part_is_nan(&type, bits) ? type.infinity + 1 : bits);
    }
    return sum;
}

uint64_t lk_checksum_set(const lk_arrays *set)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < set->count; i++)
        sum += absorb_text(lk_checksum(&set->items[i]), set->items[i].name);
    return sum;
}
