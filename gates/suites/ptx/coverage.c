/* An instruction that the executor learns must also be measured. */
#include "gates.h"
#include "patterns.h"

#include "ptx/forms.h"

#include <lockstep/assert.h>
#include <lockstep/gate.h>

#include <stdio.h>

/* Appends each mnemonic as " add.rn.f32. " */
static void list_measured(const family *measured, lk_text *list)
{
    for (const pattern *forms = measured->patterns; forms->mnemonics; forms++)
        for (size_t form = 0; form < form_count(forms); form++)
            lk_text_printf(list, " %s. ", form_at(forms, form).text);
}

/* Whether some measured form of the instruction has that modifier or type. */
static bool is_measured(const char *list, const char *name, const char *word, int length)
{
    char start[32], part[32];
    snprintf(start, sizeof start, " %s.", name);
    snprintf(part, sizeof part, "%.*s.", length, word);
    for (const char *at = strstr(list, start); at; at = strstr(at + 1, start))
        if (memmem(at, 1 + strcspn(at + 1, " "), part, strlen(part)))
            return true;
    return false;
}

static lk_status check_words(const char *list, const char *name, const char *words, lk_error *err)
{
    while (*words) {
        const int length = (int)strcspn(words, " ");
        /* No GPU before compute capability 10.0 has these pairs. Each half is measured alone. */
        if (strncmp(words, ".f32x2", 6) != 0 && !is_measured(list, name, words, length))
            return lk_fail(err, LK_ERR_CHECK, "no pattern measures %s with %.*s", name, length,
                           words);
        words += length + (words[length] == ' ');
    }
    return LK_OK;
}

static lk_status check_forms(const char *list, const lk_form *forms, lk_error *err)
{
    for (const lk_form *form = forms; form->name; form++) {
        LK_TRY(check_words(list, form->name, form->types, err));
        /* Only compiled kernels have parameters and constants whose address they could take. */
        if (!strstr(form->modifiers, ".param"))
            LK_TRY(check_words(list, form->name, form->modifiers, err));
    }
    return LK_OK;
}

void every_form_is_measured(void **state)
{
    (void)state;
    const lk_form *const tables[] = {lk_integer_forms, lk_bit_forms, lk_float_forms,
                                     lk_compare_forms, lk_convert_forms};
    lk_text list = {0};
    size_t count = 0;
    for (const family *measured = exact_families; measured->name; measured++)
        list_measured(measured, &list);
    /* Negative control: the table of patterns without its last family. */
    lk_assert_fails(check_forms(lk_text_string(&list), lk_float_forms, LK_ERR), LK_ERR_CHECK,
                    "with .approx");
    list_measured(&approximate_family, &list);
    for (size_t i = 0; i < LK_COUNT(tables); i++) {
        lk_assert_ok(check_forms(lk_text_string(&list), tables[i], LK_ERR));
        for (const lk_form *form = tables[i]; form->name; form++)
            count++;
    }

    /* Negative control: the executor's table with a modifier more. */
    lk_form altered[] = {lk_integer_forms[0], {0}};
    altered[0].modifiers = ".satfinite";
    lk_assert_fails(check_forms(lk_text_string(&list), altered, LK_ERR), LK_ERR_CHECK,
                    "with .satfinite");
    lk_gate_note("each type and modifier of %zu arithmetic instructions", count);
    lk_text_free(&list);
}
