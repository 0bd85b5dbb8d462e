/* Tensors in random layouts, on the host and behind a download, against their dense values. */
#include <lockstep/assert.h>
#include <lockstep/random.h>
#include <lockstep/tensor.h>

#include <stdlib.h>
#include <string.h>

static lk_status download(void *host, uint64_t address, size_t width, size_t rows, size_t pitch,
                          lk_error *err)
{
    if (pitch < width)
        return lk_fail(err, LK_ERR_DEVICE, "rows of %zu bytes are %zu apart", width, pitch);
    for (size_t row = 0; row < rows; row++)
        memcpy((char *)host + row * width, (char *)(uintptr_t)address + row * pitch, width);
    return LK_OK;
}

static size_t below(lk_random *random, size_t limit)
{
    return (size_t)lk_random_below(random, limit);
}

static float *value_at(const lk_tensor *tensor, size_t index)
{
    uint64_t address = tensor->address;
    for (int axis = tensor->rank - 1; axis >= 0; index /= tensor->shape[axis--])
        address += index % tensor->shape[axis] * (uint64_t)tensor->strides[axis];
    return (float *)(uintptr_t)address;
}

/* Each value is its index. Returns the memory, which has no byte to spare for a wrong read. */
static void *scatter(lk_random *random, lk_tensor *tensor, size_t count)
{
    const size_t fastest = below(random, (size_t)tensor->rank);
    size_t bytes = sizeof(float), start = 0;
    for (size_t i = 0; i < (size_t)tensor->rank; i++) {
        const size_t axis = (fastest + (size_t)tensor->rank - i) % (size_t)tensor->rank;
        const size_t stride = bytes * (below(random, 3) ? 1 : 2);
        const bool backwards = below(random, 4) == 0;
        tensor->strides[axis] = backwards ? -(ptrdiff_t)stride : (ptrdiff_t)stride;
        start += backwards ? stride * (tensor->shape[axis] - 1) : 0;
        bytes += stride * (tensor->shape[axis] - 1);
    }
    char *memory = malloc(bytes);
    assert_non_null(memory);
    tensor->address = (uintptr_t)memory + start;
    tensor->download = below(random, 2) ? download : NULL;
    for (size_t i = 0; i < count; i++)
        *value_at(tensor, i) = (float)i;
    return memory;
}

static void any_layout_gives_the_verdict_of_the_dense_arrays(void **state)
{
    (void)state;
    lk_random random = {19};
    for (int round = 0; round < 300; round++) {
        lk_tensor got = {.dtype = LK_FLOAT32, .rank = 1 + round % 4};
        size_t count = 1;
        for (int axis = 0; axis < got.rank; axis++) /* some span several pieces */
            count *= got.shape[axis] = 1 + below(&random, round % 31 == 0 && axis < 2 ? 500 : 6);
        lk_tensor want = got;
        void *memory[] = {scatter(&random, &got, count), scatter(&random, &want, count)};
        uint64_t sums[2];
        lk_assert_ok(lk_tensor_compare(&got, &want, NULL, LK_ERR));
        lk_assert_ok(lk_tensor_checksum(&got, 1, &sums[0], LK_ERR));
        lk_assert_ok(lk_tensor_checksum(&want, 1, &sums[1], LK_ERR));
        assert_int_equal(sums[0], sums[1]);

        const size_t changed = below(&random, count);
        const lk_array layout = lk_array_view("", got.dtype, got.rank, got.shape, NULL);
        char place[128];
        lk_array_place(&layout, changed, place, sizeof place);
        *value_at(&got, changed) = __builtin_nanf("");
        lk_assert_fails(lk_tensor_compare(&got, &want, NULL, LK_ERR), LK_ERR_CHECK, place);
        lk_assert_fails(lk_tensor_compare_masks(&got, &want, LK_ERR), LK_ERR_CHECK, place);
        free(memory[0]);
        free(memory[1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_layout_gives_the_verdict_of_the_dense_arrays)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
