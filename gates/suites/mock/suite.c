/* The mock's findings on whole programs: each planted bug is caught and named, and no correct
 * program is accused. */
#include "planted.h"

#include <lockstep/gate.h>

#define GATE(prefix, body, name, ...)                                                              \
    {                                                                                              \
        prefix #name, body, LK_ON_HOST, &(const planted_bug)                                       \
        {                                                                                          \
            .program = #name, __VA_ARGS__                                                          \
        }                                                                                          \
    }
#define FOUND(name, finding, ...) GATE("finds_", bug_is_found, name, finding, {__VA_ARGS__}, "")
#define BORROWING(name, finding, ...)                                                              \
    GATE("finds_", bug_in_shared_page_is_found, name, finding, {__VA_ARGS__}, "")
#define SWEPT(name, point, finding, ...)                                                           \
    GATE("sweep_finds_", bug_is_swept_up, name, finding, {__VA_ARGS__}, point)
#define CLEAN(name, body) GATE("accepts_", body, name, "", {0}, "")

static const lk_gate gates[] = {
    FOUND(leaked_buffer, "leak", "buffer 1", "1200 bytes", "cudaMalloc"),
    FOUND(leaked_pinned_buffer, "leak", "buffer 1", "pinned"),
    FOUND(kernel_leaks_from_its_heap, "leak", "48 bytes from malloc", "borrow"),
    FOUND(leaked_stream, "handle-leak", "stream 1", "cudaStreamCreateWithFlags"),
    FOUND(leaked_event, "handle-leak", "event 1"),
    FOUND(leaked_graph, "handle-leak", "graph 1"),
    FOUND(freed_twice, "double-free", "cudaFree", "buffer 1"),
    FOUND(kernel_reads_freed_buffer, "use-after-free", "twice", "buffer 1", "planted.cu:"),
    FOUND(freed_on_the_wrong_stream, "stream-race", "cudaFreeAsync on stream 2", "fill"),

    FOUND(kernel_writes_one_byte_too_far, "out-of-bounds", "set_bytes", "offset 301",
          "thread (45,0,0) of block (4,0,0)", "access.cu:"),
    FOUND(upload_is_too_long, "out-of-bounds", "cudaMemcpy", "1204 bytes", "buffer 1"),
    FOUND(shared_array_overrun, "out-of-bounds", "reverse", "offset 256", "tile"),
    FOUND(local_array_overrun, "out-of-bounds", "pick", "offset 64", "local"),
    FOUND(constant_array_overrun, "out-of-bounds", "weigh", "offset 16", "weights"),
    FOUND(upload_is_longer_than_its_symbol, "out-of-bounds", "20 bytes", "weights"),
    FOUND(misaligned_vector_store, "out-of-bounds", "clear_four", "misaligned", "access.cu:"),
    FOUND(host_writes_past_pinned_buffer, "out-of-bounds", "host code", "offset 1200"),
    FOUND(host_writes_through_device_pointer, "out-of-bounds", "host code", "buffer 1", "offset 8"),
    FOUND(memset_is_too_short, "uninitialized", "twice", "offset 300 of buffer 1", "planted.cu:"),
    FOUND(unwritten_coordinate_is_used, "uninitialized", "add_coordinates", "offset 8"),
    FOUND(copy_of_unwritten_buffer_is_read, "uninitialized", "twice", "buffer 2"),
    FOUND(unwritten_tail_is_downloaded, "uninitialized", "downloads 176 bytes at offset 1024"),
    FOUND(half_filled_malloc_is_uploaded, "uninitialized", "twice", "offset 1196"),
    FOUND(fresh_managed_memory_is_used, "uninitialized", "twice", "buffer 1"),
    FOUND(first_element_is_forgotten, "uninitialized", "downloads 4 bytes at offset 0"),
    FOUND(last_element_is_forgotten, "uninitialized", "downloads 4 bytes at offset 1196"),
    FOUND(rows_are_partly_written, "uninitialized", "downloads 116 bytes at offset 12"),
    FOUND(host_reads_a_missing_managed_result, "uninitialized", "host code", "offset 1024"),
    FOUND(half_filled_local_array_is_uploaded, "uninitialized", "twice", "offset 600"),
    FOUND(unwritten_bit_field_is_used, "uninitialized", "add_field", "atomic operation"),
    FOUND(one_managed_element_is_left_out, "uninitialized", "twice", "offset 600"),
    FOUND(ends_are_left_out_of_a_round_trip, "uninitialized", "downloads 4 bytes at offset 0"),
    FOUND(unset_member_of_a_parameter_is_used, "uninitialized", "count_up",
          "offset 68 of the kernel's parameter 1"),
    FOUND(holes_survive_a_round_trip, "uninitialized", "twice", "offset 4 of buffer 2"),
    GATE("finds_", bug_under_nvtx_is_found, kernel_overruns_its_block_of_a_pool, "out-of-bounds",
         {"offset 1196", "\"arena\"", "\"compute\"", "within \"step/halo\""}, ""),
    GATE("finds_", bug_under_nvtx_is_found, kernel_writes_what_it_may_only_read, "out-of-bounds",
         {"fill", "writes buffer 1", "nvtxMemPermissionsAssign"}, ""),

    FOUND(kernel_on_the_wrong_stream, "stream-race", "twice on stream 2", "fill on stream 1",
          "buffer 1"),
    FOUND(missing_event_wait, "stream-race", "twice on stream 2", "fill on stream 1", "buffer 1"),
    FOUND(memset_beside_non_blocking_stream, "stream-race", "twice on stream 1", "cudaMemset"),
    FOUND(pageable_upload_read_too_early, "stream-race", "twice on stream 1", "cudaMemcpy"),
    FOUND(graph_lacks_an_edge, "stream-race", "twice", "fill", "buffer 1"),
    FOUND(joined_thread_left_work_behind, "stream-race", "add on stream 2", "add on stream 1"),
    FOUND(download_read_before_synchronisation, "host-race", "cudaMemcpyAsync", "buffer 2"),
    FOUND(tail_of_download_read_too_early, "host-race", "cudaMemcpyAsync", "offset 1196"),
    FOUND(staging_buffer_refilled_too_early, "host-race", "cudaMemcpyAsync", "buffer 2"),
    FOUND(managed_result_read_before_synchronisation, "host-race", "fill", "buffer 1"),
    FOUND(result_behind_host_function_is_read, "host-race", "fill", "offset 1196"),
    FOUND(indirect_result_behind_host_function_is_read, "host-race", "fill_indirectly"),
    FOUND(host_function_fills_pageable_source, "host-race", "cudaMemcpyAsync", "use pinned memory"),
    FOUND(block_is_reused_before_its_release, "stream-race", "fill on stream 2",
          "fill on stream 1"),
    FOUND(two_threads_share_a_buffer, "stream-race", "fill on stream 2", "fill on stream 1"),
    FOUND(flag_is_set_without_a_fence, "host-race", "announce", "offset 0"),
    FOUND(flag_is_looked_at_once, "host-race", "announce", "offset 256"),
    FOUND(race_comes_after_many_harmless_touches, "host-race", "cudaMemsetAsync", "offset 0"),
    FOUND(busy_half_is_written_to_a_file, "host-race", "in fwrite", "offset 596"),
    FOUND(thread_with_blocked_signals_fills_busy_half, "host-race", "offset 596"),
    BORROWING(edge_of_registered_memory_is_read, "host-race", "cudaMemcpyAsync", "offset 0"),
    BORROWING(edge_is_refilled_beside_a_busy_thread, "host-race", "has written", "offset 596"),
    BORROWING(worker_reads_edge_of_registered_memory, "host-race", "cudaMemcpyAsync", "offset 0"),
    BORROWING(pageable_result_of_graph_is_read, "host-race", "pageable memory at offset 0"),
    FOUND(graph_outlives_a_local_array, "use-after-free", "writes a local variable"),
    FOUND(graph_outlives_a_block_from_malloc, "use-after-free", "host memory that has been freed"),
    FOUND(host_joins_device_atomics, "host-race", "count_once", "atomicAdd_system"),
    FOUND(streams_write_a_large_mask, "stream-race", "fill on stream 2", "fill on stream 1"),
    FOUND(launches_hand_over_without_a_fence, "stream-race", "await_result", "announce",
          "offset 0"),

    FOUND(missing_barrier, "shared-race", "take_from_neighbour", "tile", "threads.cu:"),
    FOUND(counter_zeroed_beside_its_atomics, "shared-race", "count_threads", "writes there"),
    FOUND(stencil_updated_in_place, "global-race", "smooth", "buffer 1", "threads.cu:"),
    FOUND(sum_without_atomics, "global-race", "count_blocks", "block (0,0,0)", "block (1,0,0)"),

    FOUND(ignored_allocation_failure, "ignored-error", "cudaMalloc", "fill"),
    FOUND(unchecked_launch_of_no_threads, "ignored-error", "fill", "0 x 1 x 1"),
    FOUND(unchecked_oversized_launch, "ignored-error", "fill", "2048"),
    FOUND(unchecked_cooperative_launch, "ignored-error", "cudaErrorCooperativeLaunchTooLarge"),
    FOUND(unchecked_graph_outgrows_the_device, "ignored-error", "a graph ran out of memory"),
    FOUND(unchecked_copy_with_pitch_in_elements, "ignored-error", "cudaMemcpy2D", "InvalidPitch"),
    FOUND(interior_pointer_is_freed, "ignored-error", "cudaFree", "InvalidValue"),
    FOUND(unchecked_wait_for_a_trap, "ignored-error", "insist", "errors.cu:"),
    GATE("finds_", bug_breaks_the_trace, missed_swap, "contract", {"line 7", "args=(b2,b1)"}, ""),

    FOUND(texture_reads_what_its_launch_writes, "global-race", "fetch_ahead",
          "a read of a texture"),
    FOUND(barrier_does_not_refresh_a_texture, "global-race", "write_and_fetch", "buffer 1"),
    FOUND(texture_is_longer_than_its_buffer, "out-of-bounds", "offset 1200 of buffer 1"),
    FOUND(array_is_read_as_linear_memory, "contract", "texture 1 as linear, but it is 2D"),
    FOUND(destroyed_texture_is_sampled, "use-after-free", "texture object 3", "textures.cu:"),
    FOUND(freed_array_is_sampled, "use-after-free", "sample_plane", "buffer 3"),
    FOUND(leaked_texture, "handle-leak", "texture 1", "cudaCreateTextureObject"),
    FOUND(leaked_array, "leak", "buffer 1", "cudaMallocArray"),
    FOUND(array_is_filled_on_another_stream, "stream-race", "sample_plane",
          "cudaMemcpy2DToArrayAsync"),
    FOUND(filter_reaches_an_unwritten_row, "uninitialized", "interpolate", "buffer 2"),
    FOUND(surface_is_shifted_in_place, "global-race", "double_surface", "buffer 2"),
    FOUND(surface_is_written_past_its_row, "out-of-bounds", "(80, 0, 0) of surface 1"),
    FOUND(copy_leaves_its_array, "out-of-bounds", "80 bytes x 16", "80 bytes x 15"),
    CLEAN(texture_outlasts_its_destruction_for_earlier_launches, program_is_clean),
    CLEAN(captured_copy_and_sampling, program_is_clean),
    CLEAN(freed_array_is_sampled, program_survives_a_sweep),

    SWEPT(leak_when_second_allocation_fails, "cudaMalloc:2", "leak", "buffer 1"),
    SWEPT(double_free_when_memset_fails, "cudaMemset:1", "double-free", "buffer 1"),
    SWEPT(unchecked_allocation, "cudaMalloc:1", "ignored-error", "cudaMalloc", "cudaMemset"),
    SWEPT(unchecked_upload, "cudaMemcpy:2", "ignored-error", "exited with 0"),
    SWEPT(gives_up_with_success, "cudaMalloc:1", "ignored-error", "did not print \"result 42\""),
    SWEPT(abort_when_allocation_fails, "cudaMalloc:1", "crash", "signal 6"),

    CLEAN(interleaved_writes_from_two_streams, program_is_clean),
    CLEAN(host_works_beside_missing_results, program_is_clean),
    CLEAN(polled_event_orders_the_host, program_is_clean),
    CLEAN(blocks_write_the_same_value, program_is_clean),
    CLEAN(fence_and_atomic_hand_over, program_is_clean),
    CLEAN(released_by_static_destructor, program_is_clean),
    GATE("accepts_", only_strict_objects, released_by_reset, "leak", {"end of its context"}, ""),
    CLEAN(errors_are_checked_after_a_batch, program_survives_a_sweep),
    GATE("accepts_when_allowed_", only_an_allowed_abort_passes, abort_when_allocation_fails,
         "crash", {"signal 6"}, ""),
    CLEAN(retried_upload, program_recovers),
    CLEAN(expected_error_is_fetched, program_is_clean),
    CLEAN(pitched_memory, program_is_clean),
    CLEAN(enlarged_kernel_heap, program_is_clean),
    CLEAN(symbols, program_is_clean),
    CLEAN(host_function_between_kernels, program_is_clean),
    CLEAN(captured_fork_and_join, program_is_clean),
    CLEAN(cooperative_launch, program_is_clean),
    CLEAN(timed_profiler_range, program_is_clean),
    CLEAN(host_threads_side_by_side, program_is_clean),
    CLEAN(every_device, program_is_clean_on_three_devices),

    {"accepts_all_twins_in_one_process", twins_pass_in_one_process, .runs_on = LK_ON_HOST},
    {"correct_twins_pass_on_the_gpu", twins_pass_on_the_gpu, .runs_on = LK_ON_GPU},
};

LK_SUITE("mock", gates)
