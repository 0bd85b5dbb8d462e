#include "recorder/parity/replay.h"

#include "ptx/shadow/poison.h"
#include "recorder/contexts.h"
#include "recorder/mirror.h"
#include "recorder/parity/nudge.h"

/* One word of poison among others is taken for data, as random bits hold one now and then. */
static void load_chunk(void *unused, const lk_chunk *chunk)
{
    (void)unused;
    lk_region *region = &chunk->buffer->region;
    if (chunk->is_blank) {
        lk_must(lk_byte_set_remove(&region->written, chunk->offset, chunk->size));
        return;
    }
    const unsigned char *bytes = memcpy(region->data + chunk->offset, chunk->present, chunk->size);
    lk_must(lk_byte_set_add(&region->written, chunk->offset, chunk->size));
    for (uint64_t end = 0, at; (at = lk_poison_find(bytes, end, chunk->size)) < chunk->size;) {
        end = lk_poison_end(bytes, at, chunk->size);
        if (end - at > 4 || chunk->offset + at == 0 || chunk->offset + end == region->size)
            lk_must(lk_byte_set_remove(&region->written, chunk->offset + at, end - at));
    }
}

uint64_t lk_replay_digest(const lk_gpu_buffer *buffer)
{
    return lk_hash(buffer->digests, lk_chunk_count(buffer) * sizeof *buffer->digests);
}

/* On any of the executor's threads. */
static void fetch(const void *context, lk_region *region, bool writes)
{
    (void)writes;
    lk_replay *replay = (lk_replay *)context;
    lk_gpu_buffer *buffer = lk_gpu_buffer_of(region);
    if (region->address >> 56 || buffer->is_private || buffer->fetched_for == replay->serial)
        return;
    const bool was_inside = lk_in_recorder;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    lk_in_recorder = true;
    (void)cuThreadExchangeStreamCaptureMode(&mode);
    if (!buffer->context)
        buffer->context = replay->launch->kernel->module->context;
    if (buffer->digested_for != replay->serial) {
        LK_PUSH(replay->watched, buffer);
        replay->is_blind |= !lk_mirror_digest(&buffer, 1);
    }
    buffer->digested_for = buffer->fetched_for = replay->serial;
    replay->is_blind =
        replay->is_blind || !lk_mirror_visit(buffer, &(lk_mirror_pass){load_chunk, .keeps = true});
    (void)cuThreadExchangeStreamCaptureMode(&mode);
    lk_in_recorder = was_inside;
}

static size_t limit_of(CUlimit limit)
{
    size_t value = 0;
    (void)cuCtxGetLimit(&value, limit);
    return value;
}

static lk_ptx_launch describe(const lk_replay *replay)
{
    const lk_gpu_launch *launch = replay->launch;
    lk_ptx_launch run = {.kernel = launch->kernel->code,
                         .dynamic_shared_bytes = launch->shared_bytes,
                         .params = launch->params,
                         .cooperative = launch->cooperative,
                         .budget = lk_recorder.options.instruction_budget,
                         .host_threads = lk_recorder.options.threads,
                         .multiprocessors =
                             (unsigned)lk_gpu_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                         .first_use = fetch,
                         .context = replay,
                         .heap_bytes = limit_of(CU_LIMIT_MALLOC_HEAP_SIZE)};
    memcpy(run.grid, launch->grid, sizeof run.grid);
    memcpy(run.block, launch->block, sizeof run.block);
    return run;
}

lk_status lk_replay_begin(lk_replay *replay, const lk_gpu_launch *launch, lk_error *err)
{
    static uint64_t serial;
    *replay = (lk_replay){launch, .serial = ++serial};
    const lk_gpu_buffers *watched =
        lk_watched_buffers(launch->params, launch->kernel->signature.param_bytes);
    replay->is_blind = !lk_mirror_digest(watched->items, watched->count);
    for (size_t i = 0; i < watched->count && !replay->is_blind; i++) {
        lk_gpu_buffer *buffer = watched->items[i];
        buffer->digested_for = serial;
        buffer->digest_before = lk_replay_digest(buffer);
        LK_PUSH(replay->watched, buffer);
    }
    const lk_ptx_launch run = describe(replay);
    if (!replay->is_blind)
        LK_TRY(lk_ptx_run(&run, &lk_gpu_memory, &replay->outcome, err));
    return replay->is_blind ? lk_fail(err, LK_ERR_DEVICE, "the GPU's memory cannot be read")
                            : LK_OK;
}

void lk_replay_end(lk_replay *replay)
{
    lk_ptx_outcome_clear(&replay->outcome);
    LK_LIST_FREE(replay->watched);
}

static void reload(lk_gpu_buffer *buffer, const lk_byte_set *changed)
{
    const uint64_t size = buffer->region.size;
    for (uint64_t at = 0; (at = lk_byte_set_next(changed, at, true)) < size; at += LK_CHUNK_BYTES) {
        at -= at % LK_CHUNK_BYTES;
        load_chunk(NULL,
                   &(lk_chunk){buffer, at, size - at < LK_CHUNK_BYTES ? size - at : LK_CHUNK_BYTES,
                               .present = lk_mirror_known(buffer, at),
                               .is_blank = !buffer->known_digests[at / LK_CHUNK_BYTES]});
    }
}

void lk_replay_undo(const lk_footprint *footprint)
{
    for (size_t i = 0; i < footprint->count; i++) {
        const lk_region_use *use = &footprint->uses[i];
        if (use->region->address >> 56 || !lk_gpu_buffer_of(use->region)->known_digests)
            continue;
        reload(lk_gpu_buffer_of(use->region), &use->written);
        reload(lk_gpu_buffer_of(use->region), &use->atomic);
    }
}

static lk_gpu_buffer *seed_variable(void)
{
    lk_gpu_buffer *seed = lk_gpu_variable(UINT64_C(1) << 53, 8, LK_NUDGE_SEED, false);
    seed->is_private = seed->region.read_only = true;
    seed->context = NULL;
    lk_must(lk_byte_set_add(&seed->region.written, 0, seed->region.size));
    return seed;
}

/* NULL if the nudged text cannot be read. */
static lk_ptx_kernel *nudged_kernel(const lk_gpu_kernel *kernel)
{
    lk_gpu_module *module = kernel->module;
    if (!module->nudged) {
        lk_text text = {0};
        lk_nudge_ptx(lk_text_string(&module->image->code.ptx), &text);
        const lk_status status =
            lk_module_load(text.data, text.length, lk_gpu_capability(), &module->nudged, NULL);
        lk_text_free(&text);
        if (status != LK_OK)
            return NULL;
        for (size_t i = 0, plain = 0; i < lk_module_variable_count(module->nudged); i++) {
            lk_ptx_variable *variable = lk_module_variable(module->nudged, i);
            variable->address = strcmp(variable->name, LK_NUDGE_SEED) == 0
                                    ? seed_variable()->region.address
                                    : lk_module_variable(module->ptx, plain++)->address;
        }
    }
    return lk_module_find_kernel(module->nudged, kernel->name);
}

bool lk_replay_again(lk_replay *replay, const lk_variant *variant)
{
    lk_ptx_launch run = describe(replay);
    run.budget = 16 * replay->outcome.instructions + 1000000; /* a nudge may make a loop endless */
    run.schedule = variant->schedule;
    run.host_threads = variant->schedule ? 1 : run.host_threads;
    if (variant->nudges) {
        const uint64_t seed = lk_hash(&variant->nudges, sizeof variant->nudges) | 1;
        memcpy(seed_variable()->region.data, &seed, sizeof seed);
        run.kernel = nudged_kernel(replay->launch->kernel);
    }
    if (variant->prepare)
        variant->prepare(&run);
    lk_ptx_outcome outcome = {0};
    const bool ended = run.kernel && lk_ptx_run(&run, &lk_gpu_memory, &outcome, NULL) == LK_OK &&
                       outcome.fault == LK_FAULT_NONE;
    if (ended && variant->look)
        variant->look(variant->context);
    lk_replay_undo(&outcome.footprint);
    lk_ptx_outcome_clear(&outcome);
    return ended;
}
