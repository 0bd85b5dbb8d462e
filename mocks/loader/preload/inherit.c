#include "inherit.h"

#include "loader/variables.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SETTING "LOCKSTEP_MOCK_"

enum { MOST_KEPT = LK_VARIABLES + 16 };

static struct {
    const char *entry; /* "NAME=value", of a list with its first item alone */
    char separator;
} kept[MOST_KEPT];
static size_t kept_count;
static const char *report;

static bool is_named(const char *entry, const char *name)
{
    const size_t length = strcspn(name, "=");
    return strncmp(entry, name, length) == 0 && entry[length] == '=';
}

static const char *keep(const char *entry, char separator)
{
    if (kept_count == MOST_KEPT)
        return NULL;
    const char *copy = strndup(entry, (size_t)(strchrnul(entry, separator) - entry));
    kept[kept_count].entry = copy;
    kept[kept_count].separator = separator;
    kept_count += copy != NULL;
    return copy;
}

/* Under the recorder for a real GPU, the other variables are the program's own. */
static bool is_set_by_lockstep(size_t variable)
{
    if (!getenv(SETTING "RECORDING"))
        return variable != LK_VARIABLE_INJECTION;
    return variable == LK_VARIABLE_INJECTION || variable == LK_VARIABLE_PRELOAD ||
           variable == LK_VARIABLE_ASAN;
}

__attribute__((constructor)) static void remember(void)
{
    for (char **entry = environ; entry && *entry; entry++) {
        if (is_named(*entry, SETTING "REPORT"))
            report = keep(*entry, 0);
        else if (strncmp(*entry, SETTING, strlen(SETTING)) == 0)
            keep(*entry, 0);
        for (size_t i = 0; i < LK_VARIABLES; i++)
            if (is_named(*entry, lk_variables[i].name) && is_set_by_lockstep(i))
                keep(*entry, lk_variables[i].separator);
    }
}

static size_t count_entries(char *const *environment)
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return count;
}

/* The index of the variable, or that of the list's end. */
static size_t find(char *const *environment, const char *name)
{
    size_t i = 0;
    while (environment && environment[i] && !is_named(environment[i], name))
        i++;
    return i;
}

size_t lk_inherit_room(char *const *environment)
{
    const size_t count = count_entries(environment);
    size_t bytes = 0;
    for (size_t i = 0; i < kept_count; i++) {
        const size_t at = find(environment, kept[i].entry);
        if (at < count && kept[i].separator)
            bytes += strlen(kept[i].entry) + strlen(environment[at]) + 2;
    }
    return count + kept_count + 2 + bytes / sizeof(char *);
}

static bool leads_with(const char *entry, const char *first, char separator)
{
    const size_t length = strlen(first);
    return strncmp(entry, first, length) == 0 && (!entry[length] || entry[length] == separator);
}

char **lk_inherit(char *const *environment, char **room)
{
    size_t count = count_entries(environment);
    for (size_t i = 0; i <= count + kept_count; i++)
        room[i] = i < count ? environment[i] : NULL;
    /* A child that is given another report folder belongs to another run. */
    const char *wanted = room[find(room, SETTING "REPORT")];
    if (!report || (wanted && strchr(wanted, '=')[1] && strcmp(wanted, report) != 0))
        return room;

    char *text = (char *)(room + count + kept_count + 1);
    for (size_t i = 0; i < kept_count; i++) {
        char **entry = &room[find(room, kept[i].entry)];
        const char *value = *entry ? strchr(*entry, '=') + 1 : "";
        if (!*value) {
            *entry = (char *)kept[i].entry;
        } else if (kept[i].separator && !leads_with(*entry, kept[i].entry, kept[i].separator)) {
            *entry = text;
            text = stpcpy(text, kept[i].entry);
            *text++ = kept[i].separator;
            text = stpcpy(text, value) + 1;
        }
    }
    return room;
}
