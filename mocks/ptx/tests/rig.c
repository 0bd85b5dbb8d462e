#include "rig.h"

#include <lockstep/text.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BUFFER_SPACING (UINT64_C(1) << 34)

typedef struct {
    lk_region region;
    char name[32];
} named_region;

int rig_create(void **state)
{
    *state = calloc(1, sizeof(rig));
    return *state ? 0 : -1;
}

int rig_destroy(void **state)
{
    rig *r = *state;
    lk_ptx_outcome_clear(&r->outcome);
    for (size_t i = 0; i < r->memory.count; i++) {
        lk_byte_set_clear(&r->memory.regions[i]->written);
        lk_byte_set_clear(&r->memory.regions[i]->written_bits);
        free(r->memory.regions[i]->data);
        free(r->memory.regions[i]);
    }
    lk_memory_clear(&r->memory);
    lk_module_destroy(r->module);
    free(r);
    return 0;
}

lk_region *rig_buffer(rig *r, size_t bytes, const void *values)
{
    named_region *made = calloc(1, sizeof *made);
    unsigned char *data = calloc(bytes, 1);
    if (!made || !data)
        abort();
    (void)snprintf(made->name, sizeof made->name, "buffer %zu", ++r->buffers_made);
    made->region = (lk_region){.address = r->buffers_made * BUFFER_SPACING,
                               .size = bytes,
                               .data = data,
                               .name = made->name};
    assert_true(lk_memory_insert(&r->memory, &made->region));
    if (values) {
        memcpy(data, values, bytes);
        assert_true(lk_byte_set_add(&made->region.written, 0, bytes));
    }
    return &made->region;
}

lk_region *rig_zeros(rig *r, size_t bytes)
{
    lk_region *buffer = rig_buffer(r, bytes, NULL);
    assert_true(lk_byte_set_add(&buffer->written, 0, bytes));
    return buffer;
}

lk_status rig_try_load(rig *r, const void *image, size_t size)
{
    lk_module_destroy(r->module);
    LK_TRY(lk_module_load(image, size, 90, &r->module, &r->error));
    const size_t count = lk_module_variable_count(r->module);
    for (size_t i = 0; i < count; i++) {
        lk_ptx_variable *variable = lk_module_variable(r->module, i);
        if (variable->size > 1 << 20)
            return lk_fail(&r->error, LK_ERR_MEMORY, "a variable is too large for a test");
        lk_region *place = rig_zeros(r, variable->size);
        place->read_only = variable->constant;
        variable->address = place->address;
    }
    for (size_t i = 0; i < count; i++) {
        const lk_region *place =
            lk_memory_find(&r->memory, lk_module_variable(r->module, i)->address);
        LK_TRY(lk_module_initialize_variable(r->module, i, place->data, &r->error));
    }
    return LK_OK;
}

void rig_load(rig *r, const void *image)
{
    rig_expect_ok(r, rig_try_load(r, image, LK_IMAGE_SIZE_UNKNOWN));
}

void rig_load_body(rig *r, const char *declarations, const char *body)
{
    lk_text text = {0};
    lk_text_printf(&text,
                   ".version 8.0 .target sm_90 .address_size 64 %s"
                   ".entry k(.param .u64 a, .param .u64 b) { .reg .b64 %%a, %%b, %%d<10>;"
                   ".reg .b32 %%t, %%r<10>; .reg .pred %%p<10>; .reg .b16 %%h<10>;"
                   ".reg .f32 %%f<10>; .reg .f64 %%x<10>;"
                   "ld.param.u64 %%a, [a]; ld.param.u64 %%b, [b]; mov.u32 %%t, %%tid.x; %s }",
                   declarations, body);
    const lk_status status = rig_try_load(r, lk_text_string(&text), text.length);
    lk_text_free(&text);
    rig_expect_ok(r, status);
}

void rig_load_format(rig *r, const char *declarations, const char *format, ...)
{
    lk_text body = {0};
    va_list arguments;
    va_start(arguments, format);
    lk_text_vprintf(&body, format, arguments);
    va_end(arguments);
    rig_load_body(r, declarations, lk_text_string(&body));
    lk_text_free(&body);
}

lk_status rig_try_run(rig *r, const char *kernel, unsigned blocks, unsigned threads,
                      const uint64_t *arguments)
{
    static unsigned char params[1 << 15];
    lk_ptx_launch launch = r->settings;
    launch.kernel = lk_module_find_kernel(r->module, kernel);
    if (!launch.kernel)
        return lk_fail(&r->error, LK_ERR_ARGUMENT, "there is no kernel %s", kernel);
    const lk_ptx_signature *signature = lk_ptx_kernel_signature(launch.kernel);
    for (uint32_t i = 0; i < signature->param_count && i < 8; i++) {
        const lk_ptx_param *param = &signature->params[i];
        memcpy(params + param->offset, &arguments[i], param->size < 8 ? param->size : 8);
    }
    launch.params = params;
    if (blocks)
        memcpy(launch.grid, (uint32_t[]){blocks, 1, 1}, sizeof launch.grid);
    if (threads)
        memcpy(launch.block, (uint32_t[]){threads, 1, 1}, sizeof launch.block);
    lk_ptx_outcome_clear(&r->outcome);
    return lk_ptx_run(&launch, &r->memory, &r->outcome, &r->error);
}

void rig_expect_ok(const rig *r, lk_status status)
{
    if (status != LK_OK)
        fail_msg("%s", r->error.message);
}

void rig_expect_words(const char *text, const char *words)
{
    if (!text || !strstr(text, words))
        fail_msg("'%s' lacks '%s'", text ? text : "", words);
}

void rig_expect_clean(const rig *r)
{
    if (r->outcome.finding_count > 0)
        fail_msg("%s: %s", r->outcome.findings->kind, r->outcome.findings->message);
    if (r->outcome.fault != LK_FAULT_NONE)
        fail_msg("%s", r->outcome.fault_message);
}

const lk_ptx_finding *rig_expect_finding(const rig *r, const char *kind, const char *words)
{
    for (size_t i = 0; i < r->outcome.finding_count; i++) {
        const lk_ptx_finding *finding = &r->outcome.findings[i];
        if (strcmp(finding->kind, kind) == 0 && strstr(finding->message, words))
            return finding;
    }
    fail_msg("no %s with '%s'; the first finding is '%s'", kind, words,
             r->outcome.finding_count ? r->outcome.findings->message : "");
    abort();
}

void rig_expect_fault(const rig *r, lk_ptx_fault fault, const char *words)
{
    rig_expect_words(r->outcome.fault_message, words);
    assert_int_equal(r->outcome.fault, fault);
}

void rig_judge(rig *r, const char *declarations, unsigned blocks, unsigned threads,
               const rig_case *cases, size_t count)
{
    for (size_t i = 0; i < 2 * count; i++) {
        const rig_case *each = &cases[i / 2];
        rig_load_format(r, declarations,
                        "mov.u32 %%r9, %%ctaid.x; mad.lo.u32 %%r8, %%r9, %u, %%t; mad.wide.u32 "
                        "%%d8, %%r8, 4, %%a;"
                        "mad.wide.u32 %%d9, %%r8, 4, %%b; %s",
                        threads, each->body);
        r->settings.checks_every_byte = i % 2;
        rig_run(r, "k", blocks, threads, rig_zeros(r, 4096)->address,
                rig_buffer(r, 4096, NULL)->address);
        if ((r->outcome.finding_count > 0) != (each->kind != NULL))
            print_error("in: %s\n", each->body);
        if (each->kind)
            rig_expect_finding(r, each->kind, each->words);
        else
            rig_expect_clean(r);
    }
}

static bool same_set(const lk_byte_set *a, const lk_byte_set *b)
{
    return lk_byte_set_holds(a, b) && lk_byte_set_holds(b, a);
}

static bool same_outcome(const lk_ptx_outcome *a, const lk_ptx_outcome *b)
{
    bool same = a->fault == b->fault && a->finding_count == b->finding_count &&
                a->footprint.count == b->footprint.count &&
                a->footprint.acquires == b->footprint.acquires;
    for (size_t i = 0; same && i < a->finding_count; i++)
        same = strcmp(a->findings[i].message, b->findings[i].message) == 0;
    for (size_t i = 0; same && i < a->footprint.count; i++) {
        const lk_region_use *x = &a->footprint.uses[i], *y = &b->footprint.uses[i];
        same = same_set(&x->read, &y->read) && same_set(&x->written, &y->written) &&
               same_set(&x->atomic, &y->atomic) && same_set(&x->signalled, &y->signalled) &&
               same_set(&x->polled, &y->polled) && same_set(&x->unwritten, &y->unwritten) &&
               x->atomic_scope == y->atomic_scope && x->released == y->released &&
               x->released_to_device == y->released_to_device &&
               same_set(&x->region->written, &y->region->written);
    }
    return same;
}

rig_paths rig_compare_paths(lk_ptx_launch settings, void (*scene)(rig *r, const void *context),
                            const void *context, const char *name)
{
    void *states[2];
    for (unsigned plain = 0; plain < 2; plain++) {
        if (rig_create(&states[plain]) != 0)
            abort();
        settings.checks_every_byte = plain;
        ((rig *)states[plain])->settings = settings;
        scene(states[plain], context);
    }
    const rig *quick = states[0], *careful = states[1];
    bool same = same_outcome(&quick->outcome, &careful->outcome);
    /* After a fault, no call returns the bytes. */
    for (size_t i = 0; !careful->outcome.fault && i < careful->memory.count; i++)
        same &= memcmp(quick->memory.regions[i]->data, careful->memory.regions[i]->data,
                       careful->memory.regions[i]->size) == 0;
    const rig_paths paths = {quick->outcome.took_fast_path, quick->outcome.replayed_groups > 0,
                             careful->outcome.finding_count ? careful->outcome.findings->kind
                                                            : NULL};
    if (!same)
        (void)fprintf(stderr, "%s\nhas %zu and %zu findings\n", name, quick->outcome.finding_count,
                      careful->outcome.finding_count);
    rig_destroy(&states[0]);
    rig_destroy(&states[1]);
    if (!same)
        fail_msg("the paths differ");
    return paths;
}

rig_tally rig_compare_seeds(uint64_t count, rig_paths (*compare)(uint64_t seed))
{
    rig_tally tally = {0};
    for (uint64_t seed = 1; seed <= count; seed++) {
        const rig_paths paths = compare(seed);
        tally.fast += paths.took_fast_path;
        tally.replayed += paths.was_replayed;
        tally.wrong += paths.finding != NULL;
    }
    print_message("%u kernels were proved, %u were replayed, and %u had findings\n", tally.fast,
                  tally.replayed, tally.wrong);
    return tally;
}
