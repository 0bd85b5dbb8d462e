#include <internal/effects.h>

#include "trace/journal.h"

#include <unistd.h>

static const char *field(char **rest)
{
    return *rest ? strsep(rest, "\t") : "";
}

static uint64_t number(char **rest)
{
    return strtoull(field(rest), NULL, 10);
}

static const char *keep(lk_effects *effects, const char *text)
{
    return lk_table_at(&effects->strings, text)->key;
}

/* Several processes may list the same thing. */
static bool is_new(lk_effects *effects, const char *line, size_t fields)
{
    const char *end = line;
    while (fields-- > 0 && *end)
        end = strchrnul(end + 1, '\t');
    lk_table_entry *seen = lk_table_add(&effects->seen, line, (size_t)(end - line));
    lk_must(seen != NULL);
    return seen->value++ == 0;
}

static void read_instruction(lk_effects *effects, char *rest)
{
    if (!is_new(effects, rest, 2))
        return;
    const char *key = field(&rest);
    lk_listed_instruction listed = {
        .function = (const char *)(uintptr_t)lk_table_at(&effects->names, key)->value,
        .key = strtoull(key, NULL, 10)};
    listed.offset = number(&rest);
    listed.line = (unsigned)number(&rest);
    listed.file = keep(effects, field(&rest));
    listed.text = keep(effects, field(&rest));
    if (listed.function)
        LK_PUSH(effects->instructions, listed);
}

static void read_call(lk_effects *effects, char *rest)
{
    if (!is_new(effects, rest, 1))
        return;
    lk_listed_call listed;
    listed.id = keep(effects, field(&rest));
    listed.words = keep(effects, field(&rest));
    listed.stack = keep(effects, field(&rest));
    LK_PUSH(effects->calls, listed);
}

static void read_work(lk_effects *effects, char *rest)
{
    const uint64_t written = number(&rest), changed = number(&rest), instructions = number(&rest);
    if (number(&rest)) {
        effects->to_host.written += written;
        effects->to_host.changed += changed;
    }
    effects->all.written += written;
    effects->all.changed += changed;
    lk_table_at(&effects->written_by, field(&rest))->value += written + changed;
    effects->work += instructions + LK_WORK_OF_A_CALL;
    if (effects->largest_launch < instructions)
        effects->largest_launch = instructions;
}

static lk_status read_line(char *line, void *state, lk_error *err)
{
    lk_effects *effects = state;
    char *rest = line;
    switch (*field(&rest)) {
    case LK_LINE_FUNCTION: {
        const char *key = field(&rest);
        lk_table_at(&effects->names, key)->value = (uintptr_t)keep(effects, field(&rest));
        return LK_OK;
    }
    case LK_LINE_INSTRUCTION:
        read_instruction(effects, rest ? rest : line);
        return LK_OK;
    case LK_LINE_CALL:
        read_call(effects, rest ? rest : line);
        return LK_OK;
    case LK_LINE_WORK:
        read_work(effects, rest);
        return LK_OK;
    case LK_LINE_ALTERED:
        effects->altered = true;
        return LK_OK;
    case LK_LINE_INVALID:
        effects->invalid = keep(effects, field(&rest));
        return LK_OK;
    case LK_LINE_ENDLESS:
        effects->endless = keep(effects, field(&rest));
        return LK_OK;
    default:
        return lk_fail(err, LK_ERR_INPUT, "the mock's account of a run is damaged, at '%.40s'",
                       line);
    }
}

lk_status lk_effects_read(const char *folder, lk_effects *effects, lk_error *err)
{
    *effects = (lk_effects){0};
    for (unsigned process = 1;; process++) {
        lk_path path;
        LK_TRY(lk_journal_path(&path, folder, process, LK_EFFECTS_EXTENSION, err));
        if (access(path.text, F_OK) != 0)
            return LK_OK;
        LK_TRY(lk_journal_read(&path, read_line, effects, err));
    }
}

void lk_effects_free(lk_effects *effects)
{
    LK_LIST_FREE(effects->instructions);
    LK_LIST_FREE(effects->calls);
    lk_table_clear(&effects->written_by);
    lk_table_clear(&effects->strings);
    lk_table_clear(&effects->names);
    lk_table_clear(&effects->seen);
    *effects = (lk_effects){0};
}

static const char *differs_in(const lk_table *one, const lk_table *other)
{
    for (const lk_table_entry *slot = one->slots; slot && slot < one->slots + one->capacity;
         slot++) {
        const lk_table_entry *twin =
            slot->key ? lk_table_find(other, slot->key, slot->length) : slot;
        if (!twin || twin->value != slot->value)
            return slot->key;
    }
    return NULL;
}

const char *lk_effects_difference(const lk_effects *a, const lk_effects *b)
{
    if (a->all.written == b->all.written && a->all.changed == b->all.changed)
        return NULL;
    const char *name = differs_in(&a->written_by, &b->written_by);
    return name ? name : differs_in(&b->written_by, &a->written_by);
}
