#include "answers.h"

#include <lockstep/assert.h>
#include <lockstep/file.h>
#include <lockstep/gate.h>
#include <lockstep/npy.h>

#include <stdlib.h>

lk_device *answers_device(void)
{
    lk_device *device;
    lk_assert_ok(lk_device_open(0, &device, LK_ERR));
    const lk_device_info info = *lk_device_describe(device);
    if (info.major >= 9)
        return device;
    lk_device_close(device);
    lk_gate_skip("the instructions need compute capability 9.0, and %s has %d.%d", info.name,
                 info.major, info.minor);
}

void answers_keep(const char *name, const lk_array *answers)
{
    const char *folder = getenv("LOCKSTEP_PTX_ANSWERS");
    if (!folder)
        return;
    lk_path path;
    lk_assert_ok(lk_folder_create(folder, LK_ERR));
    lk_assert_ok(lk_path_format(&path, LK_ERR, "%s/%s.npy", folder, name));
    lk_assert_ok(lk_npy_write(path.text, answers, LK_ERR));
}

const uint64_t *answers_recorded(const char *name, size_t count, lk_arrays *set)
{
    lk_assert_ok(lk_npy_read(lk_gate_fixture(lk_assert_format("ptx/%s.npy", name)), set, LK_ERR));
    lk_assert(set->items->dtype == LK_UINT64 && lk_array_count(set->items) == count,
              "fixtures/ptx/%s.npy does not hold %zu answers; record it again on a GPU", name,
              count);
    return set->items->data;
}

bool answers_close(value_kind kind, uint64_t a, uint64_t b, uint64_t ulp)
{
    if (kind == VALUE_F16X2 || kind == VALUE_BF16X2) {
        const value_kind half = kind == VALUE_F16X2 ? VALUE_F16 : VALUE_BF16;
        return answers_close(half, a & 0xffff, b & 0xffff, ulp) &&
               answers_close(half, a >> 16, b >> 16, ulp);
    }
    const uint64_t sign = UINT64_C(1) << (value_bits(kind) - 1), x = a & ~sign, y = b & ~sign;
    if (x > value_infinity(kind) || y > value_infinity(kind))
        return x > value_infinity(kind) && y > value_infinity(kind);
    return ((a ^ b) & sign ? x + y : x > y ? x - y : y - x) <= ulp;
}
