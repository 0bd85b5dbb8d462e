#include "control/short_name.h"

#include <ctype.h>
#include <internal/convert.h>
#include <stdint.h>
#include <stdlib.h>

enum { LONGEST = 120 };

static void erase(char *from, const char *to)
{
    memmove(from, to, strlen(to) + 1);
}

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

/* With -rdc=true, a static kernel's symbol starts with a tag for its file, and its length. */
static const char *without_file_tag(const char *symbol)
{
    static const char start[] = "__nv_static_";
    if (!lk_starts_with(symbol, start))
        return symbol;
    char *tag;
    const size_t length = strtoul(symbol + strlen(start), &tag, 10);
    return length < strlen(tag) && length + 2 < strlen(tag) ? tag + length + 2 : symbol;
}

static void drop_parameters(char *name)
{
    char *at = strrchr(name, ')');
    for (int depth = 0; at && at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0) {
            *at = '\0';
            return;
        }
    }
}

static void drop_result(char *name)
{
    char *start = name;
    int depth = 0;
    for (char *at = name; *at && (depth || !lk_starts_with(at, "operator")); at++) {
        depth += (strchr("<({", *at) != NULL) - (strchr(">)}", *at) != NULL);
        if (depth == 0 && *at == ' ' && !lk_starts_with(at, " const::"))
            start = at + 1;
    }
    erase(name, start);
}

static void drop_abi_tags(char *name)
{
    for (char *tag; (tag = strstr(name, "[abi:")) && strchr(tag, ']');)
        erase(tag, strchr(tag, ']') + 1);
}

static bool is_among(const char *word, const char *const *starts)
{
    while (*starts && !lk_starts_with(word, *starts))
        starts++;
    return *starts;
}

static void drop_namespaces(char *name)
{
    static const char *const versions[] = {
        "THRUST_", "CUB_", "_V_", "_INTERNAL_", "__4::", "__3::", "__cxx11", "(anonymous", NULL};
    static const char *const libraries[] = {
        "std::",    "thrust::", "cub::",  "cuda::",  "cuda_cub::", "detail::", "__detail::",
        "system::", "Kokkos::", "Impl::", "amrex::", "RAJA::",     NULL};
    bool in_arguments = false;
    for (char *at = name; *at;) {
        const size_t length = lk_starts_with(at, "(anonymous namespace)") ? 21 : word_length(at);
        if (lk_starts_with(at + length, "::") &&
            (is_among(at, versions) || (in_arguments && is_among(at, libraries)))) {
            erase(at, at + length + 2);
            continue;
        }
        in_arguments |= *at == '<';
        at += length ? length : 1;
    }
}

/* Leaves out the template arguments that are nested deeper than `kept`, and the arguments of the
 * outermost list beyond the first `listed`. */
static void outline(lk_text *out, const char *name, unsigned kept, unsigned listed)
{
    unsigned depth = 0, parentheses = 0, argument = 0;
    for (const char *at = name; *at; at++) {
        depth -= *at == '>' && depth;
        parentheses += (unsigned)((*at == '(') - (*at == ')'));
        argument = depth ? argument : 0;
        if (depth == 1 && !parentheses && *at == ',' && ++argument == listed)
            lk_text_printf(out, ", ...");
        if (depth <= kept && argument < listed && !(*at == ' ' && at[1] == '>'))
            lk_text_append(out, at, 1);
        if (*at == '<' && depth++ == kept && argument < listed)
            lk_text_printf(out, "...");
    }
}

static void abridge(lk_text *out, const char *name)
{
    enum { DEEPEST = 6, MOST_LISTED = 6 };
    lk_text shorter = {0};
    for (unsigned step = 0; step < DEEPEST + MOST_LISTED; step++) {
        lk_text_free(&shorter);
        outline(&shorter, name, step < DEEPEST ? DEEPEST - step : 1,
                step < DEEPEST ? UINT32_MAX : DEEPEST + MOST_LISTED - step);
        if (shorter.length <= LONGEST)
            break;
    }
    lk_text_printf(out, "%s", lk_text_string(&shorter));
    lk_text_free(&shorter);
}

/* Reads one name of a symbol, and appends its last part or, if `qualified`, all of them. */
static const char *read_mangled(lk_text *out, const char *at, bool qualified)
{
    const bool nested = *at == 'N';
    at += strspn(at, "NKL");
    if (*at == 'S') /* stands for an earlier name */
        at +=
            1 +
            (islower((unsigned char)at[1]) ? 1 : strcspn(at + 1, "_") + (strchr(at, '_') != NULL));
    for (bool first = true; isdigit((unsigned char)*at) && (first || nested); first = false) {
        char *part;
        const size_t declared = strtoul(at, &part, 10), length = strnlen(part, declared);
        at = part + length;
        if (qualified || !nested || !isdigit((unsigned char)*at))
            lk_text_printf(out, "%s%.*s", qualified && !first ? "::" : "", (int)length, part);
    }
    return at;
}

/* The C++ library gives up on a symbol of over a thousand characters. */
static char *demangle_start(const char *symbol)
{
    lk_text name = {0};
    const char *rest = read_mangled(&name, symbol + 2, true);
    const size_t length = name.length;
    if (length && *rest == 'I') {
        lk_text_printf(&name, "<");
        rest = read_mangled(&name, rest + 1, false);
        lk_text_printf(&name, "%s",
                       name.length == length + 1 ? "...>"
                       : *rest == 'I'            ? "<...>, ...>"
                                                 : ", ...>");
    }
    if (name.data)
        drop_namespaces(name.data);
    return name.data;
}

void lk_short_name(lk_text *name, const char *symbol)
{
    symbol = without_file_tag(symbol);
    char *plain = lk_demangle(symbol);
    if (plain) {
        drop_abi_tags(plain);
        drop_parameters(plain);
        drop_result(plain);
    } else if (lk_starts_with(symbol, "_Z")) {
        plain = demangle_start(symbol);
    }
    if (plain && strlen(plain) > LONGEST)
        drop_namespaces(plain);
    if (plain && strlen(plain) > LONGEST)
        abridge(name, plain);
    else
        lk_text_printf(name, "%s", plain && *plain ? plain : symbol);
    free(plain);
}
