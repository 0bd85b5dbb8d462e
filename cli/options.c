#include "options.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The option that `arg` names. `*attached` is its value in "--name=value" or "-j4", else NULL. */
static const lk_option *find(const lk_option *const tables[OPTION_TABLES], const char *arg,
                             const char **attached)
{
    const bool is_long = arg[1] == '-';
    const size_t length = is_long ? strcspn(arg, "=") : 2;
    *attached = arg[length] ? arg + length + is_long : NULL;
    for (size_t table = 0; table < OPTION_TABLES; table++)
        for (const lk_option *option = tables[table]; option && option->name; option++)
            if (strlen(option->name) == length && strncmp(option->name, arg, length) == 0)
                return option;
    return NULL;
}

static lk_status store_number(const lk_option *option, const char *value, lk_error *err)
{
    const bool integer = option->type == OPTION_INTEGER;
    char *end = NULL;
    errno = 0;
    const int64_t whole = integer ? strtoll(value, &end, 10) : 0;
    const double number = integer ? (double)whole : strtod(value, &end);
    if (errno || end == value || *end || !(number >= option->least && number <= option->most))
        return lk_fail(err, LK_ERR_ARGUMENT, "%s: expected %s from %.15g to %.15g, found '%s'",
                       option->name, integer ? "an integer" : "a number", option->least,
                       option->most, value);
    if (integer)
        *(int64_t *)option->target = whole;
    else
        *(double *)option->target = number;
    return LK_OK;
}

static lk_status store_choice(const lk_option *option, const char *value, lk_error *err)
{
    const char *choice = option->value;
    for (int position = 0; *choice; position++) {
        const size_t length = strcspn(choice, "|");
        if (length == strlen(value) && strncasecmp(choice, value, length) == 0) {
            *(int *)option->target = position;
            return LK_OK;
        }
        choice += length + (choice[length] == '|');
    }
    return lk_fail(err, LK_ERR_ARGUMENT, "%s: expected one of %s, found '%s'", option->name,
                   option->value, value);
}

static lk_status store(const lk_option *option, const char *value, lk_error *err)
{
    if (option->type == OPTION_FLAG) {
        *(bool *)option->target = true;
        return value ? lk_fail(err, LK_ERR_ARGUMENT, "%s takes no value", option->name) : LK_OK;
    }
    if (!value)
        return lk_fail(err, LK_ERR_ARGUMENT, "%s needs a value: %s", option->name, option->value);
    if (option->type == OPTION_TEXT) {
        *(const char **)option->target = value;
        return LK_OK;
    }
    if (option->type == OPTION_TEXTS) {
        lk_words *words = option->target;
        if (words->count == LK_COUNT(words->items))
            return lk_fail(err, LK_ERR_ARGUMENT, "%s can be given at most %zu times", option->name,
                           words->count);
        words->items[words->count++] = value;
        return LK_OK;
    }
    return option->type == OPTION_CHOICE ? store_choice(option, value, err)
                                         : store_number(option, value, err);
}

lk_status lk_options_parse(const lk_option *const tables[OPTION_TABLES], bool takes_program,
                           char **args, size_t *operand_count, lk_error *err)
{
    size_t count = 0;
    bool options_ended = false;
    for (char **arg = args; *arg; arg++) {
        if (options_ended || (*arg)[0] != '-' || !(*arg)[1] || isdigit((unsigned char)(*arg)[1])) {
            args[count++] = *arg;
            options_ended |= takes_program;
        } else if (strcmp(*arg, "--") == 0) {
            options_ended = true;
        } else {
            const char *value = NULL;
            const lk_option *option = find(tables, *arg, &value);
            if (!option)
                return lk_fail(err, LK_ERR_ARGUMENT, "unknown option %s", *arg);
            if (!value && option->type != OPTION_FLAG && arg[1])
                value = *++arg;
            LK_TRY(store(option, value, err));
        }
    }
    args[count] = NULL;
    *operand_count = count;
    return LK_OK;
}

void lk_options_print(const lk_option *const tables[OPTION_TABLES], FILE *stream)
{
    enum { HELP_COLUMN = 30 };
    for (size_t table = 0; table < OPTION_TABLES; table++)
        for (const lk_option *option = tables[table]; option && option->name; option++) {
            int used = fprintf(stream, "  %s %s", option->name, option->value ? option->value : "");
            if (used >= HELP_COLUMN) {
                fputc('\n', stream);
                used = 0;
            }
            fprintf(stream, "%*s%s\n", HELP_COLUMN - used, "", option->help);
        }
}
