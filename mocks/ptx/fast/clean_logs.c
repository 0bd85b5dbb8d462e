#include "ptx/fast/clean_logs.h"

#include <stdlib.h>

enum { SLOT_BITS = 9, SLOTS = 1 << SLOT_BITS, MOST_ADDED_BYTES = 8 << 20 };

/* Logs that follow the data are never the same twice. */
enum { MOST_KEPT_BYTES = 512 << 10, MOST_RENEWALS = 32 };

/* What a log's meaning depends on, beside its kernel. */
typedef struct {
    uint32_t shape[AXES], layers;
    uint64_t dynamic_bytes;
} layout;

typedef struct {
    layout blocks;
    uint64_t hash;
    size_t size, effect_count;
    lk_shared_effect effects[]; /* and then the log */
} clean_log;

/* A runner's; or a kernel's, which is followed by its logs. */
typedef struct lk_clean_logs {
    const clean_log *slots[SLOTS];
    size_t added_bytes;
    unsigned renewals;
} clean_logs;

static size_t bytes_of(size_t effect_count, size_t size)
{
    return sizeof(clean_log) + effect_count * sizeof(lk_shared_effect) + size;
}

static layout layout_of(const lk_runner *runner)
{
    const uint32_t *shape = runner->tiling->shape;
    return (layout){{shape[0], shape[1], shape[2]},
                    runner->tiling->layers,
                    runner->attempt->dynamic_shared.size};
}

static uint64_t hash_of(const lk_runner *runner, lk_log_text log)
{
    return (log.hash + runner->tiling->threads) * UINT64_C(0x9E3779B97F4A7C15);
}

/* A hash has a second slot, since two logs may take turns. */
static size_t slot_for(const clean_logs *all, uint64_t hash)
{
    const size_t first = hash >> (64 - SLOT_BITS);
    return all->slots[first] && all->slots[first]->hash != hash ? (hash >> 32) % SLOTS : first;
}

/* The runner's own, once it has added any. */
static const clean_logs *known_to(const lk_runner *runner)
{
    return runner->clean_logs ? runner->clean_logs : runner->attempt->kernel->code.clean_logs;
}

bool lk_find_clean_log(lk_runner *runner, lk_log_text log, const lk_shared_effect **effects,
                       size_t *count)
{
    const clean_logs *all = known_to(runner);
    const uint64_t hash = hash_of(runner, log);
    const clean_log *known = all ? all->slots[slot_for(all, hash)] : NULL;
    const layout blocks = layout_of(runner);
    if (!known || known->hash != hash || known->size != log.size ||
        memcmp(&known->blocks, &blocks, sizeof blocks) != 0 ||
        memcmp(known->effects + known->effect_count, log.bytes, log.size) != 0)
        return false;
    *effects = known->effects;
    *count = known->effect_count;
    return true;
}

void lk_add_clean_log(lk_runner *runner, lk_log_text log, const lk_shared_effect *effects,
                      size_t count)
{
    const clean_logs *before = known_to(runner);
    clean_logs *all = runner->clean_logs =
        lk_runner_part(runner, runner->clean_logs, sizeof *all, sizeof *all);
    if (all && before && all != before)
        memcpy((void *)all->slots, (const void *)before->slots, sizeof all->slots);
    const size_t bytes = bytes_of(count, log.size);
    clean_log *added = all && all->added_bytes + bytes <= MOST_ADDED_BYTES
                           ? lk_runner_take(runner, bytes, false)
                           : NULL;
    if (!added)
        return;
    all->added_bytes += bytes;
    *added = (clean_log){layout_of(runner), hash_of(runner, log), log.size, count};
    if (count)
        memcpy(added->effects, effects, count * sizeof *effects);
    memcpy(added->effects + count, log.bytes, log.size);
    all->slots[slot_for(all, added->hash)] = added;
}

/* Without memory, the old ones stay. */
static void renew(lk_code *code, const clean_logs *from)
{
    size_t bytes = 0;
    for (const clean_log *const *each = from->slots; each < from->slots + SLOTS; each++)
        bytes += *each ? bytes_of((*each)->effect_count, (*each)->size) : 0;
    clean_logs *kept = bytes <= MOST_KEPT_BYTES ? malloc(sizeof *kept + bytes) : NULL;
    if (!kept)
        return;
    unsigned char *room = (unsigned char *)(kept + 1);
    for (size_t i = 0; i < SLOTS; i++) {
        const clean_log *each = from->slots[i];
        bytes = each ? bytes_of(each->effect_count, each->size) : 0;
        kept->slots[i] = each ? memcpy(room, each, bytes) : NULL;
        room += bytes;
    }
    kept->renewals = code->clean_logs ? code->clean_logs->renewals + 1 : 1;
    free(code->clean_logs);
    code->clean_logs = kept;
}

void lk_keep_clean_logs(lk_runner *const *runners, unsigned count)
{
    lk_code *code = &runners[0]->attempt->launch->kernel->code;
    if (code->clean_logs && code->clean_logs->renewals == MOST_RENEWALS)
        return;
    for (unsigned i = 0; i < count; i++) {
        if (runners[i]->clean_logs) { /* those of the others come in later launches */
            renew(code, runners[i]->clean_logs);
            return;
        }
    }
}
