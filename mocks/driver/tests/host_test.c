/* Host code beside unfinished work, and host functions. */
#include "rig.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile uint32_t *pinned_words(size_t bytes)
{
    static void *pinned;
    OK(cuMemAllocHost(&pinned, bytes));
    return memset(pinned, 0, bytes);
}

static void only_the_bytes_of_a_download_are_out_of_reach(void **state)
{
    (void)state;
    volatile uint32_t *host = pinned_words(BYTES);
    OK(cuMemcpyDtoHAsync((void *)(host + 8), rig.a, 16, rig.one));
    host[7] = 1;
    host[12] = host[7] + 1;
    lk_assert_no_findings(mock);
#ifdef __x86_64__
    assert_int_equal(host[11], 0);
    lk_assert_finding(mock, LK_FINDING_HOST_RACE,
                      "reads buffer 3 at offset 44, which cuMemcpyDtoHAsync on stream 1");
#endif
}

static void the_source_of_an_upload_may_be_read_but_not_written(void **state)
{
    (void)state;
    volatile uint32_t *host = pinned_words(BYTES);
    OK(cuMemcpyHtoDAsync(rig.a, (void *)host, BYTES, rig.one));
    assert_int_equal(host[3], 0);
    OK(cuStreamSynchronize(rig.two));
    lk_assert_no_findings(mock);
    host[3] = 1;
    lk_assert_finding(mock, LK_FINDING_HOST_RACE, "writes buffer 3 at offset 12");
}

static void an_event_frees_the_first_half_of_a_double_buffer(void **state)
{
    (void)state;
    const size_t half = (size_t)sysconf(_SC_PAGESIZE);
    volatile uint32_t *host = pinned_words(2 * half);
    OK(cuMemcpyDtoHAsync((void *)host, rig.a, BYTES, rig.one));
    OK(cuEventRecord(rig.event, rig.one));
    OK(cuMemcpyDtoHAsync((void *)(host + half / 4), rig.b, BYTES, rig.one));
    OK(cuEventSynchronize(rig.event));
    assert_int_equal(host[0], 0);
    lk_assert_no_findings(mock);
    assert_int_equal(host[half / 4], 0);
    lk_assert_finding(mock, LK_FINDING_HOST_RACE, "(operation 4) writes");
}

static void registered_memory_is_guarded_and_given_back(void **state)
{
    (void)state;
    const size_t bytes = (size_t)sysconf(_SC_PAGESIZE);
    volatile uint32_t *host =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (host == MAP_FAILED)
        abort();
    OK(cuMemHostRegister((void *)host, bytes, 0));
    OK(launch("put", rig.one, (CUdeviceptr)host, WORDS, 5));
    assert_int_equal(host[1], 5);
    lk_assert_finding(mock, LK_FINDING_HOST_RACE, "kernel put");
    OK(launch("add", rig.one, (CUdeviceptr)host, WORDS, 1));
    OK(cuMemHostUnregister((void *)host));
    assert_int_equal(host[1], 6);
    assert_int_equal(finding_count(), 1);
    munmap((void *)host, bytes);
}

static void writing_an_unfinished_download_to_a_file_is_a_race(void **state)
{
    (void)state;
    int ends[2];
    void *host = (void *)pinned_words(BYTES);
    assert_int_equal(pipe(ends), 0);
    OK(cuMemcpyHtoDAsync(rig.a, host, BYTES, rig.one));
    assert_int_equal(write(ends[1], host, BYTES), BYTES);
    OK(cuMemcpyDtoHAsync(host, rig.a, BYTES, rig.one));
    lk_assert_no_findings(mock);
    assert_int_equal(write(ends[1], host, BYTES), -1);
    close(ends[0]);
    close(ends[1]);
    OK(cuStreamSynchronize(rig.one));
    lk_assert_finding(mock, LK_FINDING_HOST_RACE, "was given a page of buffer 3");
}

static void writing_device_memory_to_a_file_is_out_of_bounds(void **state)
{
    (void)state;
    enum { LARGE = 1 << 16 }; /* so that it bypasses the file's buffer */
    CUdeviceptr field = 0;
    FILE *file = tmpfile();
    if (!file)
        abort();
    OK(cuMemAlloc(&field, LARGE));
    assert_int_equal(fwrite((void *)(uintptr_t)field, 1, LARGE, file), 0);
    (void)fclose(file);
    OK(cuMemFree(field));
    lk_assert_finding(mock, LK_FINDING_OUT_OF_BOUNDS, "when given device memory");
}

static void *wait_and_write(void *end)
{
    const bool refused = cuStreamSynchronize(rig.one) == CUDA_SUCCESS &&
                         write(*(int *)end, (void *)(uintptr_t)rig.a, BYTES) < 0;
    return refused ? end : NULL;
}

static void so_it_is_as_the_last_act_of_an_output_thread(void **state)
{
    (void)state;
    int ends[2];
    pthread_t thread;
    void *refused = NULL;
    OK(cuMemAlloc(&rig.a, BYTES));
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(pthread_create(&thread, NULL, wait_and_write, &ends[1]), 0);
    assert_int_equal(pthread_join(thread, &refused), 0);
    close(ends[0]);
    close(ends[1]);
    assert_non_null(refused);
    lk_assert_finding(mock, LK_FINDING_OUT_OF_BOUNDS, "when given device memory");
}

static void a_kernels_atomics_race_with_the_host_unless_that_uses_atomics_too(void **state)
{
    (void)state;
    volatile uint32_t *shared = pinned_words(BYTES);
    volatile uint32_t *result = pinned_words(BYTES);
#ifdef __x86_64__
    OK(launch("tally", rig.one, (CUdeviceptr)shared, 1, 2));
    __atomic_fetch_add(shared, 1, __ATOMIC_RELAXED);
    assert_int_equal(*shared, 3);
#endif
    lk_assert_no_findings(mock);
    OK(launch("count", rig.one, (CUdeviceptr)result, 1, 2));
    (void)*result;
    OK(cuStreamSynchronize(rig.one));
    lk_assert_finding(mock, LK_FINDING_HOST_RACE, "reads buffer 4");
}

static void double_first_word(void *words)
{
    *(volatile uint32_t *)words *= 2;
}

static void a_host_function_may_touch_only_what_its_stream_has_finished(void **state)
{
    (void)state;
    void *host = (void *)pinned_words(BYTES);
    OK(launch("put", rig.one, (CUdeviceptr)host, 1, 3));
    OK(cuLaunchHostFunc(rig.one, double_first_word, host));
    OK(launch("add", rig.one, (CUdeviceptr)host, 1, 1));
    assert_int_equal(word_at((CUdeviceptr)host), 7);
    lk_assert_no_findings(mock);
    OK(launch("put", rig.one, (CUdeviceptr)host, 1, 3));
    OK(cuLaunchHostFunc(rig.two, double_first_word, host));
    OK(cuStreamSynchronize(rig.two));
    lk_assert_finding(mock, LK_FINDING_HOST_RACE, "kernel put on stream 1");
}

static void work_after_a_host_function_is_not_over_when_that_is(void **state)
{
    (void)state;
    static atomic_bool go = true;
    volatile uint32_t *host = pinned_words(BYTES);
    OK(cuLaunchHostFunc(rig.one, wait_for, &go));
    OK(cuMemcpyDtoHAsync((void *)host, rig.a, BYTES, rig.one));
    assert_int_equal(host[0], 0);
    lk_assert_finding(mock, LK_FINDING_HOST_RACE, "cuMemcpyDtoHAsync");
}

static void work_behind_a_blocked_host_function_keeps_its_arguments_and_its_place(void **state)
{
    (void)state;
    atomic_bool go = false;
    uint32_t pageable = 4;
    OK(cuLaunchHostFunc(rig.one, wait_for, &go));
    OK(cuMemcpyHtoDAsync(rig.a, &pageable, 4, rig.one));
    pageable = 100;
    OK(launch("add", rig.one, rig.a, 1, 1));
    OK(launch("get", rig.two, rig.a, 1, 0));
    OK(cuStreamSynchronize(rig.two));
    atomic_store(&go, true);
    assert_int_equal(word_at(rig.a), 5);
    lk_assert_launch_order(mock, "add", "get");
    lk_assert_finding(mock, LK_FINDING_STREAM_RACE,
                      "which kernel get on stream 2 (operation 4) reads");
}

/* What a child writes on standard error as it touches `address` and dies of it. */
static void assert_crashes_with(CUdeviceptr address, const char *words)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    const pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDERR_FILENO);
        (void)signal(SIGSEGV, SIG_DFL);
        if (mock->reset(NULL, NULL) == LK_OK && cuMemAlloc(&(CUdeviceptr){0}, 1) == CUDA_SUCCESS)
            *(volatile uint32_t *)address = 1;
        _exit(0);
    }
    close(ends[1]);
    char text[512] = "";
    int status = 0;
    assert_true(read(ends[0], text, sizeof text - 1) > 0);
    close(ends[0]);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
    lk_assert(strstr(text, words), "the child wrote: %s", text);
}

static void touching_device_memory_is_named_and_still_crashes(void **state)
{
    (void)state;
    assert_crashes_with(rig.b + 8,
                        "writes buffer 2 (256 bytes) at offset 8, but it is device memory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(touching_device_memory_is_named_and_still_crashes),
        RIG_TEST(only_the_bytes_of_a_download_are_out_of_reach),
        RIG_TEST(the_source_of_an_upload_may_be_read_but_not_written),
        RIG_TEST(an_event_frees_the_first_half_of_a_double_buffer),
        RIG_TEST(registered_memory_is_guarded_and_given_back),
        RIG_TEST(writing_an_unfinished_download_to_a_file_is_a_race),
        RIG_TEST(writing_device_memory_to_a_file_is_out_of_bounds),
        RIG_TEST(so_it_is_as_the_last_act_of_an_output_thread),
        RIG_TEST(a_kernels_atomics_race_with_the_host_unless_that_uses_atomics_too),
        RIG_TEST(a_host_function_may_touch_only_what_its_stream_has_finished),
        RIG_TEST(work_after_a_host_function_is_not_over_when_that_is),
        RIG_TEST(work_behind_a_blocked_host_function_keeps_its_arguments_and_its_place)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
