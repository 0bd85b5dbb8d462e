#include "options.h"

#include <internal/convert.h>

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { FIRST_LONG = 128, MOST_OPTIONS = 256 }; /* a letter is its own code */

static lk_status store_number(const lk_option *option, const char *value, lk_error *err)
{
    const bool integer = option->type == OPTION_INTEGER;
    char *end = NULL;
    errno = 0;
    const int64_t whole = integer ? strtoll(value, &end, 10) : 0;
    const double number = integer ? (double)whole : lk_strtod(value, &end);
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

static bool is_flag(const lk_option *option)
{
    return option->type == OPTION_FLAG || option->type == OPTION_QUERY;
}

static lk_status store(const lk_option *option, const char *value, lk_error *err)
{
    if (is_flag(option)) {
        *(bool *)option->target = true;
        return value ? lk_fail(err, LK_ERR_ARGUMENT, "%s takes no value", option->name) : LK_OK;
    }
    if (!value)
        return lk_fail(err, LK_ERR_ARGUMENT, "%s needs a value: %s", option->name, option->value);
    if (option->type == OPTION_TEXT || option->type == OPTION_OUTPUT) {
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

typedef struct {
    const lk_option *all[MOST_OPTIONS];
    struct option longs[MOST_OPTIONS + 1];
    char letters[2 * MOST_OPTIONS + 3];
} getopt_tables;

static void translate(const lk_option *const tables[OPTION_TABLES], getopt_tables *out)
{
    *out = (getopt_tables){.letters = "+:"};
    size_t longs = 0;
    for (size_t table = 0; table < OPTION_TABLES; table++)
        for (const lk_option *option = tables[table]; option && option->name; option++) {
            const bool has_value = !is_flag(option);
            const int code = option->name[1] == '-' ? FIRST_LONG + (int)longs : option->name[1];
            out->all[code] = option;
            if (code >= FIRST_LONG)
                out->longs[longs++] =
                    (struct option){option->name + 2,
                                    has_value ? required_argument : optional_argument, NULL, code};
            else
                strncat(out->letters, (char[]){(char)code, has_value ? ':' : 0}, 2);
        }
}

static bool is_long_option(const getopt_tables *known, const char *word)
{
    const size_t length = strcspn(word, "=");
    for (size_t i = 0; known->longs[i].name; i++) {
        const char *name = known->all[FIRST_LONG + i]->name;
        if (strlen(name) == length && strncmp(word, name, length) == 0)
            return true;
    }
    return false;
}

/* One option at a time, since a negative number is an operand and an abbreviation is unknown. */
static lk_status take_option(const getopt_tables *known, char ***arg, lk_error *err)
{
    char *words[] = {"", (*arg)[0], (*arg)[1], NULL};
    /* After an empty shell variable, --out must not pass for the value that is missing. */
    if (words[2] && is_long_option(known, words[2]))
        words[2] = NULL;
    optind = 0;
    const int code = getopt_long(words[2] ? 3 : 2, words, known->letters, known->longs, NULL);
    const lk_option *option = known->all[code == ':' ? optopt : code];
    if (!option || optind == 1 || strncmp(words[1], option->name, strlen(option->name)) != 0)
        return lk_fail(err, LK_ERR_ARGUMENT, "unknown option %s", words[1]);
    *arg += optind - 2;
    return store(option, code == ':' ? NULL : optarg, err);
}

lk_status lk_options_parse(const lk_option *const tables[OPTION_TABLES], bool takes_program,
                           char **args, size_t *operand_count, lk_error *err)
{
    getopt_tables known;
    translate(tables, &known);
    size_t count = 0;
    bool options_ended = false, may_be_value = false;
    lk_status status = LK_OK;
    for (char **arg = args; *arg; arg++) {
        const bool after_fault = may_be_value;
        may_be_value = false;
        if (options_ended || (*arg)[0] != '-' || !(*arg)[1] || isdigit((unsigned char)(*arg)[1])) {
            args[count++] = *arg;
            options_ended |= takes_program && !after_fault;
        } else if (strcmp(*arg, "--") == 0) {
            options_ended = true;
        } else {
            const lk_status taken = take_option(&known, &arg, status == LK_OK ? err : NULL);
            may_be_value = taken != LK_OK;
            status = status == LK_OK ? taken : status;
        }
    }
    args[count] = NULL;
    *operand_count = count;
    return status;
}

bool lk_options_query(const lk_option *const tables[OPTION_TABLES])
{
    for (size_t table = 0; table < OPTION_TABLES; table++)
        for (const lk_option *option = tables[table]; option && option->name; option++)
            if (option->type == OPTION_QUERY && *(const bool *)option->target)
                return true;
    return false;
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
