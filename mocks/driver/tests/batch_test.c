/* Batches of copies, the pools of each kind of memory, and attributes that are read back. */
#include "rig.h"

static const CUmemLocation device = {.type = CU_MEM_LOCATION_TYPE_DEVICE};
static const CUmemLocation host = {.type = CU_MEM_LOCATION_TYPE_HOST};

/* Two copies of a word each. */
static CUresult copy_both(CUdeviceptr to[2], CUdeviceptr from[2], CUstream stream)
{
    CUmemcpyAttributes in_order = {.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
    return cuMemcpyBatchAsync(to, from, (size_t[]){4, 4}, 2, &in_order, (size_t[]){0}, 1, stream);
}

static void a_batch_lies_between_the_work_on_its_stream(void **state)
{
    (void)state;
    const uint32_t pageable = 5;
    OK(launch("put", rig.one, rig.a, WORDS, 3));
    OK(copy_both((CUdeviceptr[]){rig.b, rig.b + 4}, (CUdeviceptr[]){rig.a, (uintptr_t)&pageable},
                 rig.one));
    OK(launch("add", rig.one, rig.b, WORDS, 1));
    assert_int_equal(word_at(rig.b), 4);
    assert_int_equal(word_at(rig.b + 4), 6);
    lk_assert_no_findings(mock);
    OK(copy_both((CUdeviceptr[]){rig.b, rig.b + 4}, (CUdeviceptr[]){rig.a, rig.a}, rig.one));
    OK(launch("get", rig.two, rig.b, WORDS, 0));
    lk_assert_finding(mock, LK_FINDING_STREAM_RACE, "cuMemcpyBatchAsync");
}

static void copies_of_one_batch_that_depend_on_each_other_race(void **state)
{
    (void)state;
    OK(launch("put", rig.one, rig.a, WORDS, 3));
    OK(copy_both((CUdeviceptr[]){rig.b, rig.b + 4}, (CUdeviceptr[]){rig.a, rig.b}, rig.one));
    lk_assert_finding(mock, LK_FINDING_STREAM_RACE, "cuMemcpyBatchAsync");
}

static void a_box_in_a_batch_has_the_rows_of_each_side(void **state)
{
    (void)state;
    CUDA_MEMCPY3D_BATCH_OP column = {
        .src = {.type = CU_MEMCPY_OPERAND_TYPE_POINTER, .op.ptr.ptr = rig.a},
        .dst = {.type = CU_MEMCPY_OPERAND_TYPE_POINTER, .op.ptr = {.ptr = rig.b, .rowLength = 16}},
        .extent = {4, 2, 1},
        .srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
    OK(launch("put", rig.one, rig.a, 2, 3));
    OK(cuMemcpy3DBatchAsync(1, &column, 0, rig.one));
    assert_int_equal(word_at(rig.b + 4), 0);
    assert_int_equal(word_at(rig.b + 16), 3);
    assert_int_equal(cuMemcpy3DBatchAsync(1, &column, 0, NULL), CUDA_ERROR_INVALID_VALUE);
}

static CUmemoryPool new_pool(CUmemLocation location, CUmemAllocationType type)
{
    CUmemoryPool pool = NULL;
    OK(cuMemPoolCreate(&pool, &(CUmemPoolProps){.allocType = type, .location = location}));
    return pool;
}

static uint64_t reserved_mib(CUmemoryPool pool)
{
    uint64_t bytes = 0;
    OK(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &bytes));
    return bytes >> 20;
}

static void a_pool_keeps_memory_up_to_its_threshold(void **state)
{
    (void)state;
    CUmemoryPool pool = new_pool(device, CU_MEM_ALLOCATION_TYPE_PINNED);
    CUdeviceptr d = 0;
    OK(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(uint64_t){40 << 20}));
    OK(cuMemAllocFromPoolAsync(&d, 100 << 20, pool, rig.one));
    OK(cuMemFreeAsync(d, rig.one));
    assert_int_equal(reserved_mib(pool), 128);
    OK(cuStreamSynchronize(rig.one));
    assert_int_equal(reserved_mib(pool), 32);
    OK(cuMemPoolTrimTo(pool, 0));
    assert_int_equal(reserved_mib(pool), 0);
    OK(cuMemPoolDestroy(pool));
}

/* A kernel writes 7 into memory of the pool, and the host reads it. */
static void share_with_host(CUmemoryPool pool)
{
    CUdeviceptr d = 0;
    OK(cuMemAllocFromPoolAsync(&d, BYTES, pool, rig.one));
    OK(launch("put", rig.one, d, WORDS, 7));
    OK(cuStreamSynchronize(rig.one));
    assert_int_equal(*(volatile uint32_t *)(uintptr_t)d, 7);
    OK(cuMemFreeAsync(d, rig.one));
}

static void managed_and_pinned_pools_serve_the_host_and_the_devices_with_access(void **state)
{
    (void)state;
    CUmemoryPool managed = NULL, pinned = new_pool(host, CU_MEM_ALLOCATION_TYPE_PINNED);
    OK(cuMemGetMemPool(&managed, (CUmemLocation[]){device}, CU_MEM_ALLOCATION_TYPE_MANAGED));
    share_with_host(managed);
    OK(cuMemPoolSetAccess(pinned, &(CUmemAccessDesc){device, CU_MEM_ACCESS_FLAGS_PROT_READWRITE},
                          1));
    share_with_host(pinned);
    lk_assert_no_findings(mock);
    OK(cuMemPoolSetAccess(pinned, &(CUmemAccessDesc){device, CU_MEM_ACCESS_FLAGS_PROT_NONE}, 1));
    share_with_host(pinned);
    lk_assert_finding(mock, LK_FINDING_OUT_OF_BOUNDS, "gives that device no access");
    assert_int_equal(cuDeviceSetMemPool(0, pinned), CUDA_ERROR_INVALID_VALUE);
    OK(cuMemPoolDestroy(pinned));
}

static void advice_and_prefetches_are_read_back(void **state)
{
    (void)state;
    CUdeviceptr d = 0;
    CUdevice users[3], place = 0;
    OK(cuMemAllocManaged(&d, BYTES, CU_MEM_ATTACH_GLOBAL));
    OK(cuMemAdvise(d, BYTES, CU_MEM_ADVISE_SET_ACCESSED_BY, device));
    OK(cuMemAdvise(d, BYTES, CU_MEM_ADVISE_SET_ACCESSED_BY, host));
    OK(cuMemPrefetchBatchAsync((CUdeviceptr[]){d, d}, (size_t[]){BYTES, BYTES}, 2,
                               (CUmemLocation[]){device, host}, (size_t[]){0, 1}, 2, 0, rig.one));
    OK(cuMemRangeGetAttributes(
        (void *[]){users, &place}, (size_t[]){sizeof users, sizeof place},
        (CUmem_range_attribute[]){CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY,
                                  CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION},
        2, d, BYTES));
    assert_memory_equal(users, ((CUdevice[]){CU_DEVICE_CPU, 0, CU_DEVICE_INVALID}), sizeof users);
    assert_int_equal(place, CU_DEVICE_CPU);
    OK(cuMemFree(d));
}

static void a_kernel_node_keeps_its_attributes(void **state)
{
    (void)state;
    CUgraph graph = NULL;
    CUgraphNode nodes[2];
    CUkernelNodeAttrValue value = {.priority = -1};
    OK(cuStreamBeginCapture(rig.one, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(launch("put", rig.one, rig.a, WORDS, 1));
    OK(launch("put", rig.one, rig.b, WORDS, 1));
    OK(cuStreamEndCapture(rig.one, &graph));
    OK(cuGraphGetNodes(graph, nodes, &(size_t){2}));
    OK(cuGraphKernelNodeSetAttribute(nodes[0], CU_LAUNCH_ATTRIBUTE_PRIORITY, &value));
    value.cooperative = 1;
    OK(cuGraphKernelNodeSetAttribute(nodes[0], CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value));
    OK(cuGraphKernelNodeCopyAttributes(nodes[1], nodes[0]));
    OK(cuGraphKernelNodeGetAttribute(nodes[1], CU_LAUNCH_ATTRIBUTE_PRIORITY, &value));
    assert_int_equal(value.priority, -1);
    OK(cuGraphKernelNodeGetAttribute(nodes[1], CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value));
    assert_int_equal(value.cooperative, 1);
    OK(cuGraphDestroy(graph));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_batch_lies_between_the_work_on_its_stream),
        RIG_TEST(copies_of_one_batch_that_depend_on_each_other_race),
        RIG_TEST(a_box_in_a_batch_has_the_rows_of_each_side),
        RIG_TEST(a_pool_keeps_memory_up_to_its_threshold),
        RIG_TEST(managed_and_pinned_pools_serve_the_host_and_the_devices_with_access),
        RIG_TEST(advice_and_prefetches_are_read_back),
        RIG_TEST(a_kernel_node_keeps_its_attributes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
