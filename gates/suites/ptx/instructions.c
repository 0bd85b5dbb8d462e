/* Runs each form of a family on its cases. */
#include "answers.h"
#include "gates.h"
#include "patterns.h"

#include <lockstep/assert.h>
#include <lockstep/device.h>
#include <lockstep/gate.h>

#include <inttypes.h>
#include <math.h>
#include <string.h>

static uint64_t table[TABLE_VALUES];

static size_t forms_in_family(const family *measured)
{
    size_t count = 0;
    for (const pattern *forms = measured->patterns; forms->mnemonics; forms++)
        count += form_count(forms);
    return count;
}

static lk_status run_patterns(lk_device *device, const family *measured, const char *ptx,
                              lk_array *answers, lk_error *err)
{
    lk_module module;
    lk_device_ptr d_table, d_answers, d_spare;
    LK_TRY(lk_device_load(device, ptx, &module, err));
    LK_TRY(lk_device_alloc_from(device, table, sizeof table, &d_table, err));
    LK_TRY(lk_device_alloc(device, LK_MEMORY_DEVICE, lk_array_bytes(answers), &d_answers, err));
    LK_TRY(lk_device_alloc(device, LK_MEMORY_DEVICE, (size_t)16 * measured->cases, &d_spare, err));
    lk_device_ptr d_next = d_answers;
    for (const pattern *forms = measured->patterns; forms->mnemonics; forms++) {
        lk_kernel kernel;
        LK_TRY(lk_device_kernel(device, module, &kernel, err, "pattern_%td",
                                forms - measured->patterns));
        LK_TRY(lk_device_launch(device, &kernel, lk_launch_over(measured->cases, BLOCK_THREADS),
                                (void *[]){&d_table, &d_next, &d_spare}, err));
        d_next += form_count(forms) * measured->cases * sizeof(uint64_t);
    }
    return lk_device_download(device, answers->data, d_answers, lk_array_bytes(answers), err);
}

static lk_device *start(void)
{
    table_fill(table);
    return answers_device();
}

/* The answers by form and case, which last as long as `set`. */
static lk_array *measure(lk_device *device, const family *measured, lk_arrays *set)
{
    const size_t shape[] = {forms_in_family(measured), measured->cases};
    lk_array *answers;
    lk_device *share;
    lk_text ptx = {0};
    write_module(measured, &ptx);
    lk_assert_ok(lk_arrays_add(set, measured->name, LK_UINT64, 2, shape, &answers, LK_ERR));
    lk_assert_ok(lk_device_share(device, &share, LK_ERR));
    lk_assert_ok(run_patterns(share, measured, lk_text_string(&ptx), answers, LK_ERR));
    lk_device_close(share);
    lk_text_free(&ptx);
    answers_keep(measured->name, answers);
    return answers;
}

/* Of integers, so that NaNs with different bits differ. */
static uint64_t checksum_of(uint64_t *answers, size_t count)
{
    const lk_array view = lk_array_view("", LK_UINT64, 1, &count, answers);
    return lk_checksum(&view);
}

void exact_forms_give_gpu_bits(void **state)
{
    (void)state;
    lk_device *device = start();
    size_t total = 0;
    for (const family *measured = exact_families; measured->name; measured++) {
        lk_arrays set = {0};
        uint64_t *answers = measure(device, measured, &set)->data;
        for (const pattern *forms = measured->patterns; forms->mnemonics; forms++) {
            const size_t count = form_count(forms) * measured->cases;
            lk_gate_golden(lk_assert_format("%s %s", forms->mnemonics, forms->operands),
                           checksum_of(answers, count));
            answers += count;
        }
        total += forms_in_family(measured);
        lk_arrays_free(&set);
    }
    lk_device_close(device);
    lk_gate_note("%zu forms, %d cases each", total, MOST_CASES);
}

/* The negative control: the cases tell apart forms that differ only in rare results. */
void altered_forms_are_noticed(void **state)
{
    (void)state;
    static const pattern pairs[] = {
        {"add<.rn,.rz>.f32", "ttt", NULL},         {"mul.rn<,.ftz>.f32", "ttt", NULL},
        {"fma<.rn,.rp>.f64", "tttt", NULL},        {"min<,.NaN>.f32", "ttt", NULL},
        {"setp<.lt,.ltu>.f64", "ptt", NULL},       {"cvt.rn<,.satfinite>.f16.f32", "ts", NULL},
        {"shf.l<.wrap,.clamp>.b32", "tttn", NULL}, {0}};
    lk_arrays set = {0};
    lk_device *device = start();
    uint64_t *answers = measure(device, &(family){"altered", pairs, MOST_CASES}, &set)->data;
    lk_device_close(device);
    for (const pattern *pair = pairs; pair->mnemonics; pair++, answers += (size_t)2 * MOST_CASES)
        lk_assert(checksum_of(answers, MOST_CASES) != checksum_of(answers + MOST_CASES, MOST_CASES),
                  "the cases cannot tell the forms of %s apart", pair->mnemonics);
    lk_arrays_free(&set);
}

static double f32_value(uint64_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return (double)value;
}

/* The bounds are the PTX ISA's, and one more for the mock's own rounding. */
static bool is_close(const char *form, uint64_t source, uint64_t got, uint64_t want)
{
    const value_kind kind = value_kind_of(form, 0);
    const double error = fabs(f32_value(got) - f32_value(want)), size = fabs(f32_value(source));
    if (strstr(form, "sin") || strstr(form, "cos")) /* no bound is given beyond 100 pi */
        return answers_close(kind, got, want, 0) || error <= (size <= M_PI         ? exp2(-20.5)
                                                              : size <= 100 * M_PI ? exp2(-14.7)
                                                                                   : 2);
    if (strstr(form, "lg2") && error <= exp2(-22))
        return true;
    if (strstr(form, "ftz.f64"))
        return answers_close(kind, got, want, UINT64_C(2) << 32);
    return answers_close(kind, got, want, strstr(form, "tanh.approx.f32") ? 1 << 13 : 3);
}

void approximate_forms_are_close(void **state)
{
    (void)state;
    const family *measured = &approximate_family;
    lk_arrays set = {0}, recorded = {0};
    lk_device *device = start();
    const lk_array *answers = measure(device, measured, &set);
    lk_device_close(device);
    const uint64_t *got = answers->data;
    const uint64_t *want = answers_recorded(measured->name, lk_array_count(answers), &recorded);
    for (const pattern *forms = measured->patterns; forms->mnemonics; forms++) {
        for (size_t i = 0; i < form_count(forms); i++) {
            const mnemonic form = form_at(forms, i);
            const uint64_t *sources =
                table +
                table_column(value_kind_of(form.text, 0), (unsigned)strlen(forms->operands) - 1, 0);
            for (unsigned row = 0; row < measured->cases; row++, got++, want++)
                lk_assert(is_close(form.text, sources[row], *got, *want),
                          "%s of 0x%" PRIx64 " (case %u) gives 0x%" PRIx64
                          ", and an H100 0x%" PRIx64,
                          form.text, sources[row], row, *got, *want);
        }
    }
    lk_gate_note("%zu forms, %u cases each", forms_in_family(measured), measured->cases);
    lk_arrays_free(&set);
    lk_arrays_free(&recorded);
}
