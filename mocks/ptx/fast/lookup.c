#include "ptx/fast/lookup.h"

#include "ptx/execute/announce.h"
#include "ptx/execute/target.h"

void lk_find_pointers(lk_team *team)
{
    const lk_attempt *attempt = team->attempt;
    team->word_count = attempt->kernel->signature.param_bytes / 8;
    team->pointer_words = 0;
    for (size_t word = 0; word < team->word_count; word++) {
        uint64_t value = 0;
        memcpy(&value, (const unsigned char *)attempt->launch->params + 8 * word, sizeof value);
        const lk_region *region =
            value >> 32 && value < WINDOW_BASE ? lk_memory_nearest(attempt->memory, value) : NULL;
        const uint64_t near = UINT64_C(1) << 30;
        team->pointed[word] =
            region && value + near - region->address < region->size + 2 * near ? region : NULL;
        team->pointer_words |= (uint64_t)(team->pointed[word] != NULL) << word % POINTER_WORDS;
    }
}

static uint64_t sources_of(const lk_team *team, const lk_region *region)
{
    lk_ptx_module *module = team->attempt->kernel->module;
    uint64_t sources = UINT64_C(1) << POINTER_UNKNOWN;
    for (size_t word = 0; word < team->word_count; word++)
        sources |= (uint64_t)(team->pointed[word] == region) << word % POINTER_WORDS;
    for (size_t i = 0, count = lk_module_variable_count(module); i < count; i++)
        sources |= (uint64_t)(lk_module_variable(module, i)->address == region->address)
                   << POINTER_TO_VARIABLE;
    return sources;
}

/* An address that comes from no pointer at all could be any. */
static bool may_reach(const lk_team *team, uint64_t sources, bool writes)
{
    const lk_ptx_kernel *kernel = team->attempt->kernel;
    const uint64_t pointers =
        team->pointer_words | UINT64_C(1) << POINTER_TO_VARIABLE | UINT64_C(1) << POINTER_IN_WINDOW;
    bool may = kernel->traits & (writes ? TRAIT_CALLEE_WRITES : TRAIT_CALLEE_READS);
    for (size_t i = 0; i < kernel->code.pointers.counts[writes]; i++)
        may |= kernel->code.pointers.sets[writes][i] & sources ||
               !(kernel->code.pointers.sets[writes][i] & pointers);
    return may;
}

static lk_area *new_area(lk_runner *runner, lk_area **list, uint64_t address, uint64_t size,
                         unsigned char *data)
{
    lk_area *area = lk_runner_take(runner, sizeof *area, false);
    if (!area)
        return NULL;
    memset(area, 0, offsetof(lk_area, boxes));
    area->next = *list;
    area->address = address;
    area->size = size;
    area->data = data;
    area->may_read = area->may_write = true;
    area->atomic_scope = LK_SCOPE_SYSTEM;
    *list = area;
    return area;
}

static lk_area *add_buffer(lk_runner *runner, uint64_t address)
{
    lk_region *region =
        address < WINDOW_BASE ? lk_memory_find(runner->attempt->memory, address) : NULL;
    lk_area *area =
        region && !region->freed && region->address % 16 == 0
            ? new_area(runner, &runner->areas, region->address, region->size, region->data)
            : NULL;
    if (!area)
        return NULL;
    const uint64_t sources = sources_of(runner->team, region);
    area->region = region;
    area->may_read = region->read_only || may_reach(runner->team, sources, false);
    area->may_write = !region->read_only && may_reach(runner->team, sources, true);
    area->has_holes = runner->lessons & LESSON_UNWRITTEN && !lk_region_goes_by_poison(region) &&
                      lk_byte_set_next(&region->written, 0, false) < region->size;
    runner->area_bytes += region->size;
    return area;
}

lk_area *lk_late_twin(lk_runner *runner, lk_area *area)
{
    runner->gave_up |= (runner->lessons & LESSON_GRID_BARRIER) != 0;
    if (area->twin)
        return area->twin;
    area->twin = new_area(runner, &runner->areas, area->address, area->size, area->data);
    if (area->twin) {
        area->twin->region = area->region;
        area->twin->may_read = area->may_read;
        area->twin->is_late = true;
        area->twin->twin = area;
    }
    return area->twin;
}

lk_area *lk_look_up_area(lk_runner *runner, uint64_t address, bool writes)
{
    const bool global = is_global_address(address);
    lk_area *area = global ? runner->areas : runner->variables;
    while (area && (address - area->address >= area->size || area->is_late))
        area = area->next;
    if (global && !lk_may_touch_buffers(runner))
        return NULL;
    if (!area && global)
        area = add_buffer(runner, address);
    if (!area || !(writes ? area->may_write : area->may_read)) {
        runner->misjudged = area && !writes ? area->region : NULL;
        lk_give_up(runner);
        return NULL;
    }
    if (area->region && !area->announced[writes])
        lk_announce_use(runner->attempt->launch, runner->attempt->memory, area->region, writes);
    area->announced[writes] = true;
    return area;
}

/* A warp's lanes may be read before and after a variable. */
void lk_add_variables(lk_runner *runner)
{
    const lk_attempt *attempt = runner->attempt;
    const uint32_t slots = attempt->kernel->shared_slot_count;
    runner->variable_in = (lk_area **)lk_runner_take(runner, slots * sizeof(lk_area *), false);
    for (uint32_t slot = SHARED_SLOT_DYNAMIC; runner->variable_in && slot < slots; slot++) {
        const uint32_t size = shared_place(attempt, slot).size,
                       layer_bytes = (uint32_t)round_up(size, 64);
        const size_t bytes = (size_t)layer_bytes * runner->tiling->layers;
        unsigned char *data =
            size ? lk_runner_take(runner, bytes + (size_t)2 * WIDE_BYTES, true) : NULL;
        lk_area *area = data ? new_area(runner, &runner->variables,
                                        WINDOW_OF(SPACE_SHARED) + (slot << SHARED_SLOT_SHIFT), size,
                                        data + WIDE_BYTES)
                             : NULL;
        if (!area)
            continue;
        runner->variable_in[area->slot = slot] = area;
        area->layer_bytes = layer_bytes;
        /* Idle lanes of Kokkos's reduction copy its first slot while that is written, and drop the
         * copy. */
        area->unchecked_bytes =
            slot == SHARED_SLOT_DYNAMIC && attempt->kernel->code.plan->reduces_for_kokkos ? 16 : 0;
        area->words = (uint32_t)(bytes / 64);
        if (runner->lessons & LESSON_UNWRITTEN)
            area->marks = lk_runner_take(runner, bytes, false);
        else
            area->defined = lk_runner_take(runner, bytes / 8, false);
    }
}

void lk_reset_variables(lk_runner *runner)
{
    for (lk_area *area = runner->variables; area; area = area->next) {
        if (area->marks) {
            memset(area->marks, MARK_PERHAPS, (size_t)area->words * 64);
            continue;
        }
        memset(area->defined, 0, area->words * sizeof *area->defined);
        for (size_t end = area->layer_bytes / 64; end <= area->words; end += area->layer_bytes / 64)
            area->defined[end - 1] = ~low_bits((unsigned)(area->size - 1) % 64 + 1);
        area->undefined_words = area->words;
    }
}
