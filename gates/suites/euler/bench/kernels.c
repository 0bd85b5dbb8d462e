/* The kernels that a bench knows, and the choice among them. */
#include "euler_bench_private.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static lk_status shipped_open(lk_euler_call *call, lk_error *err)
{
    lk_euler *solver = NULL;
    LK_TRY(lk_euler_create(*(lk_euler_variant *)call->context, call->batch, call->device, &solver,
                           err));
    call->state = solver;
    return LK_OK;
}

static lk_status shipped_load(lk_euler_call *call, lk_error *err)
{
    return lk_euler_load(call->state, err);
}

static lk_status shipped_update(lk_euler_call *call, lk_error *err)
{
    return lk_euler_update(call->state, &call->compute_seconds, err);
}

static lk_status shipped_fetch(lk_euler_call *call, lk_error *err)
{
    /* Bad results are for the comparison with the oracle to describe. */
    const lk_status status = lk_euler_fetch(call->state, err);
    return status == LK_ERR_CHECK ? LK_OK : status;
}

static void shipped_close(lk_euler_call *call)
{
    lk_euler_destroy(call->state);
}

void lk_euler_register_shipped(lk_euler_bench *bench)
{
    for (size_t i = 0; i < LK_EULER_VARIANTS; i++) {
        lk_euler_variant *variant = &bench->variants[i];
        *variant = lk_euler_variant_at(i);
        lk_euler_variant_name(*variant, bench->variant_names[i]);
        const lk_euler_kernel kernel = {.name = bench->variant_names[i],
                                        .layout = variant->layout,
                                        .on_device = variant->engine == LK_EULER_DEVICE,
                                        .context = variant,
                                        .open = shipped_open,
                                        .load = shipped_load,
                                        .update = shipped_update,
                                        .fetch = shipped_fetch,
                                        .close = shipped_close};
        bench->entries[bench->entry_count++] = (entry){kernel, true, variant};
    }
}

static bool is_name(const char *name)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || (name[length] && strchr("-_.", name[length])))
        length++;
    return length > 0 && length < LK_EULER_NAME_SIZE && !name[length];
}

lk_status lk_euler_bench_register(lk_euler_bench *bench, const lk_euler_kernel *kernel,
                                  lk_error *err)
{
    const char *name = kernel->name ? kernel->name : "";
    if (!is_name(name))
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "'%s' cannot name a kernel: use 1 to %d letters, digits, '-', '_' or '.'",
                       name, LK_EULER_NAME_SIZE - 1);
    if (!kernel->update || (unsigned)kernel->layout > LK_EULER_SOA)
        return lk_fail(err, LK_ERR_ARGUMENT, "kernel '%s' needs an update function and a layout",
                       name);
    for (size_t i = 0; i < bench->entry_count; i++)
        if (strcasecmp(bench->entries[i].kernel.name, name) == 0)
            return lk_fail(err, LK_ERR_ARGUMENT, "there is already a kernel named '%s'", name);
    if (bench->entry_count == LK_EULER_MAX_KERNELS)
        return lk_fail(err, LK_ERR_ARGUMENT, "kernel '%s' is past the limit of %d", name,
                       LK_EULER_MAX_KERNELS);
    bench->entries[bench->entry_count++] = (entry){.kernel = *kernel, .selected = true};
    return LK_OK;
}

lk_status lk_euler_bench_load(lk_euler_bench *bench, const char *path, lk_error *err)
{
    /* dlopen would look for a bare file name on the library path, not in this folder. */
    char *absolute = realpath(path, NULL);
    void *library = dlopen(absolute ? absolute : path, RTLD_NOW);
    free(absolute);
    const lk_euler_kernel *kernels = library ? dlsym(library, "lockstep_euler_kernels_v1") : NULL;
    if (!kernels)
        return lk_fail(err, LK_ERR_INPUT, "cannot load kernels: %s", dlerror());
    if (!kernels->name)
        return lk_fail(err, LK_ERR_INPUT, "%s lists no kernels", path);
    for (; kernels->name; kernels++)
        LK_TRY(lk_euler_bench_register(bench, kernels, err));
    return LK_OK;
}

typedef struct {
    const char *text;
    size_t length;
} span;

static bool spells(span word, const char *text, size_t length)
{
    return word.length == length && strncasecmp(word.text, text, length) == 0;
}

static bool has_word(const lk_euler_kernel *kernel, span word)
{
    const char *where = kernel->on_device ? "device" : "host";
    if (spells(word, "all", 3) || spells(word, where, strlen(where)))
        return true;
    for (const char *at = kernel->name; *at; at += *at == '-') {
        const size_t length = strcspn(at, "-");
        if (spells(word, at, length))
            return true;
        at += length;
    }
    return false;
}

static bool has_words(const lk_euler_kernel *kernel, span item)
{
    const char *end = item.text + item.length;
    for (const char *at = item.text; at < end;) {
        const char *dash = memchr(at, '-', (size_t)(end - at));
        const span word = {at, (size_t)((dash ? dash : end) - at)};
        if (!has_word(kernel, word))
            return false;
        at += word.length + (dash != NULL);
    }
    return true;
}

/* Marks what one item of the list selects, and says whether that is anything. */
static bool mark(const lk_euler_bench *bench, span item, bool *marks)
{
    for (size_t i = 0; i < bench->entry_count; i++) {
        const char *name = bench->entries[i].kernel.name;
        if (spells(item, name, strlen(name))) {
            marks[i] = true;
            return true;
        }
    }
    bool any = false;
    for (size_t i = 0; i < bench->entry_count; i++)
        if (has_words(&bench->entries[i].kernel, item))
            any = marks[i] = true;
    return any;
}

lk_status lk_euler_bench_select(lk_euler_bench *bench, const char *list, lk_error *err)
{
    bool marks[LK_EULER_MAX_KERNELS] = {false};
    const char *at = list + strspn(list, ", ");
    if (!*at)
        return lk_fail(err, LK_ERR_ARGUMENT, "the list of variants is empty");
    for (; *at; at += strspn(at, ", ")) {
        const span item = {at, strcspn(at, ", ")};
        if (!mark(bench, item, marks))
            return lk_fail(err, LK_ERR_ARGUMENT,
                           "no variant matches '%.*s'; names are host-{callback,inline}-ORDER-"
                           "LAYOUT-{serial,openmp} and device-ORDER-LAYOUT-{resident,copy,managed},"
                           " with ORDER batched, patchwise or volumewise and LAYOUT aos or soa",
                           (int)item.length, item.text);
        at += item.length;
    }
    for (size_t i = 0; i < bench->entry_count; i++)
        bench->entries[i].selected = marks[i];
    return LK_OK;
}

const lk_euler_kernel *lk_euler_bench_selected(const lk_euler_bench *bench, size_t index)
{
    for (size_t i = 0; i < bench->entry_count; i++)
        if (bench->entries[i].selected && index-- == 0)
            return &bench->entries[i].kernel;
    return NULL;
}

lk_status lk_euler_entry_takes(const lk_euler_bench *bench, const entry *item, size_t patches,
                               lk_error *err)
{
    if (!item->variant)
        return LK_OK;
    return lk_euler_variant_check(*item->variant, bench->settings.shape,
                                  largest_share(bench, patches), err);
}
