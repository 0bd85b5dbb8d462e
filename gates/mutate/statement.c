#include "statement.h"

#include <inttypes.h>
#include <stdio.h>

bool lk_statement_read(const char *text, lk_statement *out)
{
    const size_t name = strcspn(text, ". "), length = strlen(text + name);
    if (name >= sizeof out->name || length >= sizeof out->storage)
        return false;
    *out = (lk_statement){.modifiers = out->storage};
    memcpy(out->name, text, name);
    memcpy(out->storage, text + name, length);
    char *rest = out->storage;
    strsep(&rest, " ");
    out->type = strrchr(out->modifiers, '.') ? strrchr(out->modifiers, '.') : "";
    while (rest && *(rest += strspn(rest, " "))) {
        if (out->count == LK_MOST_OPERANDS)
            return false;
        out->operands[out->count++] = rest;
        rest = strchrnul(strchrnul(rest, *rest == '{' ? '}' : *rest == '[' ? ']' : ','), ',');
        if (*rest)
            *rest++ = '\0';
    }
    return true;
}

void lk_statement_write(const lk_statement *statement, lk_text *text)
{
    lk_text_printf(text, "%s%s", statement->name, statement->modifiers);
    for (size_t i = 0; i < statement->count; i++)
        lk_text_printf(text, "%s%s", i ? ", " : " ", statement->operands[i]);
}

static bool lists(const char *list, const char *word, size_t length)
{
    for (size_t each; *list; list += each + (list[each] == ' ')) {
        each = strcspn(list, " ");
        if (each == length && strncmp(list, word, length) == 0)
            return true;
    }
    return false;
}

bool lk_statement_is(const lk_statement *statement, const char *list)
{
    return lists(list, statement->name, strlen(statement->name));
}

bool lk_statement_has(const lk_statement *statement, const char *list)
{
    for (const char *at = statement->modifiers; at && *at; at = strchr(at + 1, '.'))
        if (lists(list, at, 1 + strcspn(at + 1, ".:")))
            return true;
    return false;
}

unsigned lk_statement_bits(const lk_statement *statement)
{
    const char *digits = statement->type + strcspn(statement->type, "0123456789");
    return (unsigned)strtoul(digits, NULL, 10) * (strstr(digits, "x2") ? 2 : 1);
}

typedef struct {
    char text[96];
} register_key;

/* The name ends where an address's offset, or the next of a list, begins. */
static register_key key_of(uint64_t key, const char *name)
{
    register_key made;
    (void)snprintf(made.text, sizeof made.text, "%" PRIu64 " %.*s", key,
                   (int)strcspn(name, "+],} "), name);
    return made;
}

unsigned lk_register_use(const lk_table *uses, uint64_t key, const char *name)
{
    const register_key wanted = key_of(key, name);
    const lk_table_entry *entry = lk_table_find(uses, wanted.text, strlen(wanted.text));
    return entry ? (unsigned)entry->value : 0;
}

/* True if that is news. */
static bool mark(lk_table *uses, uint64_t key, const char *name, unsigned use)
{
    lk_table_entry *entry = lk_table_at(uses, key_of(key, name).text);
    const bool is_news = !(entry->value & use);
    entry->value |= use;
    return is_news;
}

static bool learn_from(lk_table *uses, uint64_t key, const lk_statement *statement)
{
    bool has_news = false;
    const bool passes_on = statement->count > 1 && lk_statement_is(statement, "add mov cvta") &&
                           lk_register_use(uses, key, statement->operands[0]) & LK_USED_AS_ADDRESS;
    for (size_t i = 0; i < statement->count; i++) {
        const char *operand = statement->operands[i];
        if (*operand == '[' || passes_on)
            has_news |= mark(uses, key, operand + (*operand == '['), LK_USED_AS_ADDRESS);
        else if (lk_statement_is(statement, "st"))
            for (; *(operand += strspn(operand, "{}, ")); operand += strcspn(operand, ",}"))
                mark(uses, key, operand, LK_USED_AS_STORED);
    }
    return has_news;
}

lk_table lk_register_uses(const lk_effects *effects)
{
    lk_table uses = {0};
    for (bool has_news = true; has_news;) {
        has_news = false;
        for (size_t i = effects->instructions.count; i-- > 0;) {
            const lk_listed_instruction *listed = &effects->instructions.items[i];
            lk_statement statement;
            if (lk_statement_read(listed->text, &statement))
                has_news |= learn_from(&uses, listed->key, &statement);
        }
    }
    return uses;
}
