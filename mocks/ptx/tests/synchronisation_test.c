/* Seeded kernels that pass values among threads in stages. Each is correct as made, and races when
 * any one of its synchronisations is left out. */
#include "rig.h"

#include <lockstep/random.h>
#include <lockstep/text.h>
#include <string.h>

enum { KERNELS = 150, MOST_STAGES = 5, STAGE_BYTES = 2048, NONE_REMOVED = 1000 };
typedef enum {
    BY_HALF_WARP,
    BY_WARP,
    BY_PAIR_OF_WARPS,
    BY_BLOCK,
    BY_FENCES,
    BY_RELEASE,
    MEANS
} means;

typedef struct {
    lk_text text;
    lk_random random;
    unsigned blocks, synchronisations, removed;
} recipe;

static void synchronise(recipe *made, const char *instruction, const char *instead)
{
    lk_text_printf(&made->text, "%s",
                   made->synchronisations++ == made->removed ? instead : instruction);
}

/* The whole grid meets at a counter of its own. */
static void meet_in_grid(recipe *made, means how, unsigned number)
{
    synchronise(made, "bar.sync 0;", "");
    lk_text_printf(&made->text, "@%%p9 bra past%u;", number);
    if (how == BY_FENCES)
        synchronise(made, "membar.gl;", "membar.cta;");
    if (how == BY_FENCES)
        lk_text_printf(&made->text, "red.global.add.u32");
    else
        synchronise(made, "red.release.gpu.global.add.u32", "red.relaxed.gpu.global.add.u32");
    lk_text_printf(&made->text, " [%%b+%u], 1; wait%u:", 4 * number, number);
    if (how == BY_FENCES)
        lk_text_printf(&made->text, "ld.volatile.global.u32");
    else
        synchronise(made, "ld.acquire.gpu.global.u32", "ld.relaxed.gpu.global.u32");
    lk_text_printf(&made->text, " %%r2, [%%b+%u]; setp.lt.u32 %%p0, %%r2, %u; @%%p0 bra wait%u;",
                   4 * number, made->blocks, number);
    if (how == BY_FENCES)
        synchronise(made, "membar.gl;", "");
    lk_text_printf(&made->text, "past%u:", number);
    synchronise(made, "bar.sync 0;", "");
}

static void meet(recipe *made, means how, unsigned number)
{
    static const char *const barriers[] = {"bar.warp.sync %r6;", "bar.warp.sync -1;",
                                           "bar.sync %r7, 64;", "bar.sync 0;"};
    static const char *const weaker[] = {"", "shfl.sync.bfly.b32 %r2, %t, 1, 31, -1;",
                                         "bar.warp.sync -1;", "membar.gl;"};
    if (how >= BY_FENCES)
        meet_in_grid(made, how, number);
    else
        synchronise(made, barriers[how], weaker[how]);
}

/* Every thread writes its cell, reads a partner's that is as far off as the means allow, and
 * perhaps writes its own again. */
static void add_stage(recipe *made, unsigned stage)
{
    static const unsigned reach[] = {8, 16, 32, 64, 128, 128};
    const means how = (means)lk_random_below(&made->random, MEANS);
    const bool shared = how < BY_FENCES && lk_random_below(&made->random, 2);
    const unsigned partner = reach[how] + (unsigned)lk_random_below(&made->random, reach[how]),
                   at = stage * STAGE_BYTES;
    const char *index = shared ? "%t" : "%r8", *base = shared ? "%d2" : "%a";
    lk_text_printf(&made->text,
                   "mad.wide.u32 %%d0, %s, 4, %s; xor.b32 %%r1, %s, %u; mad.wide.u32 %%d1, %%r1, "
                   "4, %s; st.u32 [%%d0+%u], %%r0;",
                   index, base, index, partner, base, at);
    meet(made, how, 2 * stage);
    lk_text_printf(&made->text, "ld.u32 %%r1, [%%d1+%u]; mad.lo.u32 %%r0, %%r0, 3, %%r1;", at);
    if (lk_random_below(&made->random, 2))
        return;
    meet(made, how, 2 * stage + 1);
    lk_text_printf(&made->text, "st.u32 [%%d0+%u], %%r0;", at);
}

/* Returns how many synchronisations the kernel has. */
static unsigned run_kernel(rig *r, uint64_t seed, unsigned removed)
{
    recipe made = {.random = {seed}, .removed = removed};
    made.blocks = 2 << lk_random_below(&made.random, 2);
    lk_text_printf(&made.text,
                   "mov.u32 %%r9, %%ctaid.x; mad.lo.u32 %%r8, %%r9, 128, %%t; add.u32 %%r0, %%r8, "
                   "1; setp.ne.u32 %%p9, %%t, 0;"
                   "and.b32 %%r6, %%t, 16; shl.b32 %%r6, 0xffff, %%r6; shr.u32 %%r7, %%t, 6; "
                   "add.u32 %%r7, %%r7, 1; mov.u64 %%d2, s; cvta.shared.u64 %%d2, %%d2;");
    for (unsigned stage = 0, count = 1 + (unsigned)lk_random_below(&made.random, MOST_STAGES);
         stage < count; stage++)
        add_stage(&made, stage);
    rig_load_body(r, ".shared .align 4 .b8 s[10240];", lk_text_string(&made.text));
    lk_text_free(&made.text);
    rig_run(r, "k", made.blocks, 128, rig_zeros(r, (size_t)MOST_STAGES * STAGE_BYTES)->address,
            rig_zeros(r, 64)->address);
    return made.synchronisations;
}

static void a_kernel_races_just_when_a_synchronisation_is_removed(void **state)
{
    rig *r = *state;
    for (uint64_t seed = 1; seed <= KERNELS; seed++) {
        r->settings.checks_every_byte = seed % 2;
        const unsigned count = run_kernel(r, seed, NONE_REMOVED);
        rig_expect_clean(r);
        const unsigned removed = (unsigned)lk_random_below(&(lk_random){~seed}, count);
        run_kernel(r, seed, removed);
        bool races = false;
        for (size_t i = 0; i < r->outcome.finding_count; i++)
            races |= strstr(r->outcome.findings[i].kind, "-race") != NULL;
        if (!races)
            fail_msg("kernel %u has no race without synchronisation %u", (unsigned)seed, removed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_kernel_races_just_when_a_synchronisation_is_removed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
