#include <internal/cost_file.h>

#include <internal/list.h>
#include <lockstep/benchmark_file.h>
#include <lockstep/result.h>

#include <jansson.h>
#include <math.h>

enum { COST_VERSION = 1 };

const char *const lk_cost_names[LK_COSTS] = {[LK_COST_LOAD_SECTORS] = "global_load_sectors",
                                             [LK_COST_STORE_SECTORS] = "global_store_sectors",
                                             [LK_COST_LOAD_BYTES] = "global_load_bytes_needed",
                                             [LK_COST_STORE_BYTES] = "global_store_bytes_needed",
                                             [LK_COST_LOCAL_BYTES] = "local_bytes",
                                             [LK_COST_SHARED_ACCESSES] = "shared_accesses",
                                             [LK_COST_BANK_CONFLICTS] = "shared_bank_conflicts",
                                             [LK_COST_GLOBAL_ATOMICS] = "global_atomics",
                                             [LK_COST_SHARED_ATOMICS] = "shared_atomics",
                                             [LK_COST_FP32] = "fp32_operations",
                                             [LK_COST_FP64] = "fp64_operations",
                                             [LK_COST_CONVERSIONS] = "fp64_conversions",
                                             [LK_COST_DIVISIONS] = "special_operations",
                                             [LK_COST_INSTRUCTIONS] = "warp_instructions",
                                             [LK_COST_BRANCHES] = "branches",
                                             [LK_COST_DIVERGENT_BRANCHES] = "divergent_branches",
                                             [LK_COST_LAUNCHES] = "launches",
                                             [LK_COST_SYNCHRONISATIONS] = "synchronisations",
                                             [LK_COST_ALLOCATIONS] = "allocations",
                                             [LK_COST_COPIES] = "copies",
                                             [LK_COST_BLOCKING_COPIES] = "blocking_copies",
                                             [LK_COST_BYTES_TO_DEVICE] = "bytes_to_device",
                                             [LK_COST_BYTES_TO_HOST] = "bytes_to_host",
                                             [LK_COST_BYTES_ON_DEVICE] = "bytes_on_device"};

static lk_cost_owner new_owner(const char *name)
{
    return (lk_cost_owner){
        name, {"", "", .stack = ""}, .registers = NAN, .spill_bytes = NAN, .occupancy = NAN};
}

lk_cost_file *lk_cost_file_create(void)
{
    lk_cost_file *file = calloc(1, sizeof *file);
    if (file)
        file->program = new_owner(LK_COST_PROGRAM);
    return file;
}

void lk_cost_file_free(lk_cost_file *file)
{
    if (!file || file->sharers-- > 0)
        return;
    for (size_t i = 0; i < file->kernel_count; i++)
        free(file->kernels[i].lines);
    free(file->kernels);
    free(file->program.lines);
    lk_table_clear(&file->words);
    free(file);
}

const char *lk_cost_file_word(lk_cost_file *file, const char *text)
{
    const lk_table_entry *entry = lk_table_add(&file->words, text, strlen(text));
    file->lacks_memory |= !entry;
    return entry ? entry->key : "";
}

lk_cost_owner *lk_cost_file_find(const lk_cost_file *file, const char *name)
{
    const lk_table_entry *entry = lk_table_find(&file->words, name, strlen(name));
    return entry && entry->value ? &file->kernels[entry->value - 1] : NULL;
}

lk_cost_owner *lk_cost_file_kernel(lk_cost_file *file, const char *name)
{
    lk_table_entry *entry = lk_table_add(&file->words, name, strlen(name));
    lk_cost_owner *added =
        entry && !entry->value ? LK_APPEND(file->kernels, file->kernel_count) : NULL;
    if (added) {
        *added = new_owner(entry->key);
        entry->value = file->kernel_count;
    }
    file->lacks_memory |= !entry || !entry->value;
    return lk_cost_file_find(file, name);
}

static double read_amount(lk_json at, double fallback)
{
    return json_is_null(at.value) ? fallback : lk_json_number(at, 0, 0x1p63, fallback);
}

static void read_line(lk_json at, lk_cost_file *file, lk_cost_line *line)
{
    line->file = lk_cost_file_word(file, lk_json_string(lk_json_get(at, "file"), ""));
    line->text = lk_cost_file_word(file, lk_json_string(lk_json_get(at, "text"), ""));
    line->stack = lk_cost_file_word(file, lk_json_string(lk_json_get(at, "stack"), ""));
    line->line = (uint32_t)lk_json_number(lk_json_get(at, "line"), 0, UINT32_MAX, 0);
    for (size_t cost = 0; cost < LK_COSTS; cost++)
        line->counts[cost] =
            (uint64_t)lk_json_number(lk_json_get(at, lk_cost_names[cost]), 0, 0x1p63, 0);
}

static void read_owner(lk_json at, lk_cost_file *file, lk_cost_owner *owner)
{
    read_line(at, file, &owner->total);
    owner->threads = read_amount(lk_json_get(at, "threads"), 0);
    owner->registers = read_amount(lk_json_get(at, "registers"), NAN);
    owner->spill_bytes = read_amount(lk_json_get(at, "spill_bytes"), NAN);
    owner->occupancy = read_amount(lk_json_get(at, "occupancy"), NAN);
    const lk_json lines = lk_json_get(at, "lines");
    for (size_t i = 0, count = lk_json_length(lines, 0, SIZE_MAX); i < count; i++) {
        lk_cost_line *line = LK_APPEND(owner->lines, owner->line_count);
        if (line)
            read_line(lk_json_item(lines, i), file, line);
        file->lacks_memory |= !line;
    }
}

void lk_cost_file_parse(lk_json root, lk_cost_file *file)
{
    lk_json_version(lk_json_need(root, "version"), COST_VERSION);
    file->complete = lk_json_boolean(lk_json_get(root, "complete"), true);
    read_owner(lk_json_get(root, LK_COST_PROGRAM), file, &file->program);
    const lk_json kernels = lk_json_need(root, "kernels");
    for (size_t i = 0, count = lk_json_length(kernels, 0, LK_MAX_BENCHMARKS); i < count; i++) {
        const lk_json at = lk_json_item(kernels, i);
        const char *name = lk_json_string(lk_json_need(at, "name"), "");
        lk_json_need(at, lk_cost_names[LK_COST_LOAD_SECTORS]);
        lk_json_need(at, lk_cost_names[LK_COST_STORE_SECTORS]);
        if (lk_cost_file_find(file, name))
            lk_json_refuse(at, "kernel %s is there twice", name);
        lk_cost_owner *kernel = lk_cost_file_kernel(file, name);
        if (kernel)
            read_owner(at, file, kernel);
    }
}

static void put_text(json_t *object, const char *key, const char *text)
{
    if (*text)
        json_object_set_new(object, key, lk_result_string(text));
}

static void put_amount(json_t *object, const char *key, double amount)
{
    json_object_set_new(object, key, isnan(amount) ? json_null() : json_integer(llround(amount)));
}

static void put_place(json_t *object, const lk_cost_line *line)
{
    put_text(object, "file", line->file);
    if (line->line)
        put_amount(object, "line", line->line);
    put_text(object, "text", line->text);
    put_text(object, "stack", line->stack);
}

static void put_counts(json_t *object, const lk_cost_line *line, size_t first, size_t end,
                       bool zeros)
{
    for (size_t cost = first; cost < end; cost++)
        if (zeros || line->counts[cost])
            json_object_set_new(object, lk_cost_names[cost],
                                json_integer((json_int_t)line->counts[cost]));
}

static json_t *with_lines(json_t *object, const lk_cost_owner *owner)
{
    json_t *lines = json_array();
    for (size_t i = 0; i < owner->line_count; i++) {
        json_t *line = json_object();
        put_place(line, &owner->lines[i]);
        put_counts(line, &owner->lines[i], 0, LK_COSTS, false);
        json_array_append_new(lines, line);
    }
    json_object_set_new(object, "lines", lines);
    return object;
}

static json_t *kernel_json(const lk_cost_owner *kernel)
{
    json_t *object = json_object();
    put_text(object, "name", kernel->name);
    put_place(object, &kernel->total);
    put_counts(object, &kernel->total, LK_COST_LAUNCHES, LK_COST_LAUNCHES + 1, true);
    put_amount(object, "threads", kernel->threads);
    put_counts(object, &kernel->total, 0, LK_LINE_COSTS, true);
    put_amount(object, "registers", kernel->registers);
    put_amount(object, "spill_bytes", kernel->spill_bytes);
    json_object_set_new(object, "occupancy", json_real(kernel->occupancy) ?: json_null());
    return with_lines(object, kernel);
}

lk_status lk_cost_file_write(const lk_cost_file *file, const char *path, lk_error *err)
{
    json_t *program = json_object(), *kernels = json_array();
    put_counts(program, &file->program.total, LK_LINE_COSTS, LK_COSTS, true);
    for (size_t i = 0; i < file->kernel_count; i++)
        json_array_append_new(kernels, kernel_json(&file->kernels[i]));
    json_t *root =
        json_pack("{si sb so so}", "version", COST_VERSION, "complete", file->complete,
                  LK_COST_PROGRAM, with_lines(program, &file->program), "kernels", kernels);
    char *text = json_dumps(root, JSON_INDENT(1) | JSON_REAL_PRECISION(3));
    json_decref(root);
    if (!text || file->lacks_memory) {
        free(text);
        return lk_fail(err, LK_ERR_MEMORY, "no memory to write %s", path);
    }
    const size_t length = strlen(text);
    text[length] = '\n';
    const lk_status status = lk_file_write(path, text, length + 1, err);
    free(text);
    return status;
}
