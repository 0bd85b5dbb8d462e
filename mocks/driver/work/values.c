#include "driver/work/values.h"

#include "control/short_name.h"
#include "driver/state/guard.h"
#include "driver/state/module.h"
#include "ptx/execute/store_watch.h"
#include "ptx/shadow/poison.h"
#include "trace/values.h"

#include <errno.h>
#include <sys/mman.h>

/* What is kept beside a buffer that launches change. Pages that are never used cost nothing. */
typedef struct {
    void *buffer;
    uint64_t size;
    unsigned char *before;
    lk_byte_set copied; /* where `before` has the buffer's bytes; the rest were unwritten */
    lk_byte_set stale;  /* changed since */
    uint16_t *stores;   /* see lk_store_watch; NULL until a launch is watched */
} shadow;

static struct {
    lk_values *sums;
    lk_value_source source;
    LK_LIST(shadow) shadows;
    lk_table places; /* of the shadows, from 1, by the serial numbers of their buffers */
    size_t tidy_at;
    LK_LIST(lk_value_store) stores;
    lk_table store_numbers, stored_types;
    bool is_watched; /* the latest launch was */
} state;

static lk_value_buffer describe(const lk_buffer *buffer)
{
    lk_value_buffer described = {.address = buffer->region.address,
                                 .size = buffer->region.size,
                                 .host_visible = buffer->region.host_visible};
    if (buffer->symbol)
        (void)snprintf(described.name, sizeof described.name, "@%s", buffer->symbol);
    else
        (void)snprintf(described.name, sizeof described.name, "b%u", buffer->object.number);
    return described;
}

static bool locate(void *unused, uint64_t address, lk_value_buffer *out)
{
    (void)unused;
    const lk_buffer *buffer = lk_buffer_live_at(address);
    if (buffer)
        *out = describe(buffer);
    return buffer != NULL;
}

static void copy_out(const lk_region *region, uint64_t offset, uint64_t size, void *out)
{
    memcpy(out, region->data + offset, size);
    if (!lk_region_goes_by_poison(region))
        lk_poison_unwritten(out, &region->written, offset, size);
}

static uint64_t start_of(void *unused, size_t n)
{
    (void)unused;
    return n < lk_driver.memory.space.count ? lk_driver.memory.space.regions[n]->address : 0;
}

static bool read_bytes(void *unused, uint64_t address, uint64_t size, void *out)
{
    (void)unused;
    lk_buffer *buffer = lk_buffer_live_at(address);
    lk_guard_lift(buffer);
    copy_out(&buffer->region, address - buffer->region.address, size, out);
    return true;
}

static shadow *find_shadow(const lk_buffer *buffer)
{
    const lk_table_entry *place = lk_table_find(&state.places, &buffer->serial, sizeof(uint64_t));
    return place ? &state.shadows.items[place->value - 1] : NULL;
}

static void read_stores(void *unused, uint64_t address, uint64_t size, uint16_t *out)
{
    (void)unused;
    const lk_buffer *buffer = lk_buffer_live_at(address);
    const shadow *kept = find_shadow(buffer);
    const size_t bytes = (size + LK_VALUE_WORD - 1) / LK_VALUE_WORD * sizeof *out;
    if (kept && kept->stores)
        memcpy(out, kept->stores + (address - buffer->region.address) / LK_VALUE_WORD, bytes);
    else
        memset(out, 0, bytes);
}

static lk_values *sums(void)
{
    if (!state.sums) {
        state.source = (lk_value_source){.locate = locate,
                                         .start_of = start_of,
                                         .read = read_bytes,
                                         .knows_stores = true,
                                         .read_stores = read_stores};
        state.sums = lk_values_open(&state.source,
                                    lk_driver.report.reporting ? getenv(LK_MOCK_ENV_REPORT) : NULL,
                                    lk_driver.report.process);
        lk_must(state.sums != NULL);
    }
    const lk_memory *space = &lk_driver.memory.space;
    if (space->count) {
        const lk_region *last = space->regions[space->count - 1];
        state.source.lowest = space->regions[0]->address;
        state.source.highest = last->address + last->size;
    }
    return state.sums;
}

static void *map_pages(uint64_t bytes)
{
    void *pages = mmap(NULL, bytes + LK_VALUE_WORD, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    lk_must(pages != MAP_FAILED);
    return pages;
}

static void forget_stores(shadow *kept)
{
    if (kept->stores)
        munmap(kept->stores, kept->size + LK_VALUE_WORD);
    kept->stores = NULL;
}

static void free_shadow(shadow *kept)
{
    munmap(kept->before, kept->size + LK_VALUE_WORD);
    forget_stores(kept);
    lk_byte_set_clear(&kept->copied);
    lk_byte_set_clear(&kept->stale);
}

static void index_shadow(const lk_buffer *buffer, size_t place)
{
    lk_table_entry *entry = lk_table_at_bytes(&state.places, &buffer->serial, sizeof(uint64_t));
    entry->value = place + 1;
}

static void drop_shadows_of_freed_buffers(void)
{
    size_t kept = 0;
    lk_table_clear(&state.places);
    for (size_t i = 0; i < state.shadows.count; i++) {
        const lk_buffer *buffer = lk_object_peek(state.shadows.items[i].buffer, LK_BUFFER);
        if (buffer && !buffer->region.freed) {
            index_shadow(buffer, kept);
            state.shadows.items[kept++] = state.shadows.items[i];
        } else {
            free_shadow(&state.shadows.items[i]);
        }
    }
    state.shadows.count = kept;
    state.tidy_at = kept + kept / 8;
}

static shadow *shadow_of(const lk_buffer *buffer)
{
    if (find_shadow(buffer))
        return find_shadow(buffer);
    if (state.shadows.count >= state.tidy_at)
        drop_shadows_of_freed_buffers();
    const uint64_t size = buffer->region.size;
    index_shadow(buffer, state.shadows.count);
    LK_PUSH(state.shadows,
            (shadow){.buffer = buffer->object.handle, .size = size, .before = map_pages(size)});
    shadow *kept = &state.shadows.items[state.shadows.count - 1];
    lk_must(lk_byte_set_add(&kept->stale, 0, size));
    return kept;
}

static uint64_t page_bytes(const lk_region *region, uint64_t offset)
{
    return region->size - offset < LK_PAGE_BYTES ? region->size - offset : LK_PAGE_BYTES;
}

static uint64_t next_page(const lk_byte_set *set, uint64_t from)
{
    return lk_byte_set_next(set, from, true) / LK_PAGE_BYTES * LK_PAGE_BYTES;
}

void lk_values_prepare(lk_buffer *buffer)
{
    const lk_region *region = &buffer->region;
    shadow *kept = shadow_of(buffer);
    const bool by_poison = lk_region_goes_by_poison(region);
    if (by_poison) /* it may have changed unseen */
        lk_must(lk_byte_set_add(&kept->stale, 0, region->size));
    lk_must(lk_byte_set_subtract(&kept->copied, &kept->stale));
    for (uint64_t at = next_page(&kept->stale, 0); at < region->size;) {
        const uint64_t written = by_poison ? at : next_page(&region->written, at);
        if (written == at) {
            copy_out(region, at, page_bytes(region, at), kept->before + at);
            lk_must(lk_byte_set_add(&kept->copied, at, page_bytes(region, at)));
        }
        at = next_page(&kept->stale, written == at ? at + LK_PAGE_BYTES : written);
    }
    lk_byte_set_clear(&kept->stale);
}

/* Without `kept`, as a download. */
static void add_bytes(const lk_buffer *buffer, const shadow *kept, const lk_byte_set *bytes)
{
    const lk_region *region = &buffer->region;
    const lk_value_buffer described = describe(buffer);
    lk_values *values = sums();
    _Alignas(8) unsigned char before[LK_PAGE_BYTES], after[LK_PAGE_BYTES];
    for (uint64_t at = next_page(bytes, 0); at < region->size;
         at = next_page(bytes, at + LK_PAGE_BYTES)) {
        const uint64_t size = page_bytes(region, at);
        lk_value_stretch page = {at, size, kept ? kept->before + at : NULL, region->data + at,
                                 lk_byte_set_page(bytes, at / LK_PAGE_BYTES)};
        if (kept && lk_byte_set_page(&kept->copied, at / LK_PAGE_BYTES)) {
            memcpy(before, page.before, size);
            lk_poison_unwritten(before, &kept->copied, at, size);
            page.before = before;
        }
        if (lk_byte_set_page(&region->written, at / LK_PAGE_BYTES)) {
            copy_out(region, at, size, after);
            page.after = after;
        }
        lk_values_add(values, &described, page);
    }
}

static void end_event(const lk_value_event *event, lk_text *line)
{
    if (!lk_values_end(sums(), event, line))
        lk_cannot_judge("the history of values cannot be kept: %s", strerror(errno));
}

static uint16_t number_store(const lk_ptx_kernel *kernel, lk_dtype type, const char *place)
{
    lk_value_store store;
    memset(&store, 0, sizeof store);
    lk_text name = {0};
    lk_short_name(&name, lk_ptx_kernel_signature(kernel)->name);
    store.type = type;
    (void)snprintf(store.place, sizeof store.place, "%s", place);
    (void)snprintf(store.kernel, sizeof store.kernel, "%s", lk_text_string(&name));
    lk_text_free(&name);
    lk_table_entry *number = lk_table_at_bytes(&state.store_numbers, &store, sizeof store);
    if (!number->value && state.stores.count < UINT16_MAX) {
        LK_PUSH(state.stores, store);
        number->value = state.source.store_count = state.stores.count;
        state.source.stores = state.stores.items;
    }
    return (uint16_t)number->value;
}

static uint16_t *stores_of(lk_region *region)
{
    shadow *kept = shadow_of(lk_buffer_of(region));
    if (!kept->stores)
        kept->stores = map_pages(kept->size);
    return kept->stores;
}

void lk_values_attend(lk_ptx_launch *launch)
{
    static lk_store_watch watch = {.number = number_store, .words_of = stores_of};
    state.is_watched = lk_values_want_stores(sums());
    if (state.is_watched)
        lk_store_watch_attach(&watch, launch);
}

static lk_dtype stored_type(const lk_function *function)
{
    if (!function || !lk_values_keep_history(sums()))
        return LK_DTYPE_COUNT;
    lk_table_entry *known = lk_table_at(&state.stored_types, function->name);
    if (!known->value)
        known->value = 1 + lk_ptx_stored_type(function->code);
    return (lk_dtype)(known->value - 1);
}

static void add_footprint(const lk_footprint *footprint, bool is_watched)
{
    for (const lk_region_use *use = footprint->uses; use < footprint->uses + footprint->count;
         use++) {
        const lk_buffer *buffer = lk_buffer_of(use->region);
        shadow *kept = use->region->freed ? NULL : find_shadow(buffer);
        if (!kept)
            continue;
        lk_byte_set bytes = {0};
        lk_must(lk_byte_set_unite(&bytes, &use->written) &&
                lk_byte_set_unite(&bytes, &use->atomic));
        add_bytes(buffer, kept, &bytes);
        if (!lk_byte_set_is_empty(&bytes) && !is_watched)
            forget_stores(kept);
        lk_must(lk_byte_set_absorb(&kept->stale, &bytes));
    }
}

lk_value_totals lk_values_total_of(const lk_footprint *footprint)
{
    add_footprint(footprint, false);
    return lk_values_total(sums());
}

void lk_values_note_launch(const lk_job *job, const lk_function *function,
                           const lk_footprint *footprint, const lk_mock_op *op, lk_text *line)
{
    add_footprint(footprint, function && state.is_watched);
    end_event(&(lk_value_event){LK_EVENT_LAUNCH, job->operation, op->name, op->args, op->arg_count,
                                stored_type(function)},
              line);
}

static void note_contents(lk_value_event_kind kind, uint64_t operation, const char *name,
                          lk_buffer *buffer, const lk_byte_set *bytes)
{
    if (!lk_values_keep_history(sums()))
        return;
    lk_guard_lift(buffer);
    add_bytes(buffer, NULL, bytes);
    end_event(&(lk_value_event){kind, operation, name, .stored_type = LK_DTYPE_COUNT}, NULL);
}

void lk_values_note_access(const lk_job *job, lk_buffer *buffer, lk_access_mode mode,
                           const lk_byte_set *bytes)
{
    const lk_work *work = job->work;
    if (work->type == CU_GRAPH_NODE_TYPE_KERNEL)
        return;
    shadow *kept = find_shadow(buffer);
    if (mode != LK_READS && kept) {
        lk_must(lk_byte_set_unite(&kept->stale, bytes));
        forget_stores(kept);
    }
    if (work->type == CU_GRAPH_NODE_TYPE_MEMSET && lk_buffer_is_host_visible(buffer))
        note_contents(LK_EVENT_TRANSFER, job->operation, "memset", buffer, bytes);
    if (work->type != CU_GRAPH_NODE_TYPE_MEMCPY)
        return;
    const bool from_device = lk_buffer_is_on_device(
        mode == LK_READS ? buffer : lk_buffer_at(lk_copy_source(&work->copy)));
    if (mode == LK_READS && from_device &&
        !lk_buffer_is_on_device(lk_buffer_at(lk_copy_target(&work->copy))))
        note_contents(LK_EVENT_DOWNLOAD, job->operation, NULL, buffer, bytes);
    else if (mode != LK_READS && buffer->kind == LK_BUFFER_MANAGED)
        note_contents(LK_EVENT_TRANSFER, job->operation, from_device ? "copy" : "upload", buffer,
                      bytes);
}

void lk_values_note_joint(uint64_t operation, lk_buffer *buffer, const lk_byte_set *bytes)
{
    note_contents(LK_EVENT_JOINT, operation, NULL, buffer, bytes);
}

void lk_values_reset(void)
{
    lk_values_close(state.sums);
    for (size_t i = 0; i < state.shadows.count; i++)
        free_shadow(&state.shadows.items[i]);
    LK_LIST_FREE(state.shadows);
    LK_LIST_FREE(state.stores);
    lk_table_clear(&state.places);
    lk_table_clear(&state.store_numbers);
    lk_table_clear(&state.stored_types);
    memset(&state, 0, sizeof state);
}
