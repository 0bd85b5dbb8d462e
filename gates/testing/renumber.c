#include "renumber.h"

#include "control/containers.h"

#include <ctype.h>
#include <lockstep/text.h>

/* A letter in the high half, and its number in the low. */
typedef LK_LIST(uint64_t) names;

/* The next word such as "b12" at or after `*at`, which is left at its end. 0 if there is none. */
static uint64_t next_name(const char *line, const char **at, const char **start)
{
    /* A kernel may be called so too. */
    const char *kernel = strncmp(line, "launch ", 7) == 0 ? line + 7 : NULL;
    for (*start = *at; (*start = strpbrk(*start, "bsegx")) != NULL; ++*start) {
        const char *word = *start;
        if (word == line || word == kernel || !strchr(" =(,{", word[-1]) ||
            !isdigit((unsigned char)word[1]))
            continue;
        char *end = NULL;
        const uint64_t number = strtoul(word + 1, &end, 10);
        if (!isalpha((unsigned char)*end) && *end != '_') {
            *at = end;
            return (uint64_t)*word << 32 | (number & UINT32_MAX);
        }
    }
    return 0;
}

static int by_value(const void *a, const void *b)
{
    const uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

/* From each name to its new number. */
static lk_table rank_names(const lk_mock_record *record)
{
    lk_table ranks = {0};
    names all = {0};
    for (size_t i = 0; i < record->op_count; i++) {
        const char *line = record->ops[i].line, *at = line, *start;
        for (uint64_t name; (name = next_name(line, &at, &start)) != 0;)
            if (!lk_table_find(&ranks, &name, sizeof name)) {
                lk_must(lk_table_add(&ranks, &name, sizeof name) != NULL);
                LK_PUSH(all, name);
            }
    }
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, by_value);
    for (size_t i = 0, rank = 0; i < all.count; i++) {
        rank = i > 0 && all.items[i] >> 32 == all.items[i - 1] >> 32 ? rank + 1 : 1;
        lk_table_find(&ranks, &all.items[i], sizeof *all.items)->value = rank;
    }
    LK_LIST_FREE(all);
    return ranks;
}

lk_mock_record lk_renumbered(const lk_mock_record *record)
{
    lk_table ranks = rank_names(record);
    lk_mock_op *ops = lk_zeroed((record->op_count + 1) * sizeof *ops);
    for (size_t i = 0; i < record->op_count; i++) {
        const char *line = record->ops[i].line, *at = line, *copied = line, *start;
        lk_text text = {0};
        for (uint64_t name; (name = next_name(line, &at, &start)) != 0; copied = at)
            lk_text_printf(&text, "%.*s%u", (int)(start + 1 - copied), copied,
                           (unsigned)lk_table_find(&ranks, &name, sizeof name)->value);
        lk_text_printf(&text, "%s", copied);
        lk_must(!text.failed);
        ops[i].line = text.data;
    }
    lk_table_clear(&ranks);
    return (lk_mock_record){.ops = ops, .op_count = record->op_count};
}

void lk_renumbered_free(const lk_mock_record *renumbered)
{
    for (size_t i = 0; i < renumbered->op_count; i++)
        free((void *)renumbered->ops[i].line);
    free((void *)renumbered->ops);
}
