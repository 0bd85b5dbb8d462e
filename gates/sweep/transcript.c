#include "transcript.h"

#include <ctype.h>
#include <internal/list.h>
#include <internal/table.h>
#include <strings.h>

enum { CLEAN, AGAIN, FOUND, TEXTS };

typedef struct {
    const char *text;
    bool matched;
} line;

/* The lines that are alike but for their numbers. */
typedef struct {
    LK_LIST(line) lines[TEXTS];
} family;

typedef struct {
    lk_table shapes; /* to the number of a family, from 1 */
    LK_LIST(family) families;
    bool failed;
} transcript;

static bool ends_line(char c)
{
    return c == '\n' || c == '\0';
}

/* Takes in signs, exponents, hexadecimal digits, and so also random names with a digit in them. */
static size_t number_length(const char *at)
{
    size_t length = *at == '-' || *at == '+';
    bool has_digit = false;
    for (; isalnum((unsigned char)at[length]) || at[length] == '.' ||
           (has_digit && strchr("eE", at[length - 1]) && (at[length] == '-' || at[length] == '+'));
         length++)
        has_digit |= isdigit((unsigned char)at[length]) != 0;
    return has_digit ? length : 0;
}

/* Steps over a word, or else over one character. */
static const char *step_over(const char *at)
{
    const char *end = at;
    while (isalnum((unsigned char)*end))
        end++;
    return end > at ? end : at + 1;
}

static const char *next_number(const char *at)
{
    while (!ends_line(*at) && !number_length(at))
        at = step_over(at);
    return at;
}

/* A fall-back may well say where it ran. */
static bool names_a_processor(const char *word)
{
    static const char *const names[] = {"gpu", "cuda", "device", "cpu", "host", "fallback", NULL};
    for (const char *const *name = names; *name; name++)
        if (strncasecmp(word, *name, strlen(*name)) == 0 && step_over(word) == word + strlen(*name))
            return true;
    return false;
}

static void add_lines(transcript *all, const char *text, int which)
{
    lk_text shape = {0};
    for (const char *start = text; *start && !all->failed;) {
        const char *at = start;
        shape.length = 0;
        while (!ends_line(*at)) {
            const size_t number = number_length(at);
            const char *end = number ? at + number : step_over(at);
            if (!isspace((unsigned char)*at) && !strchr("()", *at) && !names_a_processor(at))
                lk_text_append(&shape, number ? "0" : at, number ? 1 : (size_t)(end - at));
            at = end;
        }
        lk_table_entry *entry =
            shape.length ? lk_table_add(&all->shapes, shape.data, shape.length) : NULL;
        all->failed =
            shape.failed || (shape.length && !entry) ||
            !LK_RESERVE(all->families.items, all->families.capacity, all->families.count + 1);
        if (entry && !all->failed) {
            if (!entry->value) {
                all->families.items[all->families.count] = (family){0};
                entry->value = ++all->families.count;
            }
            __typeof__(&all->families.items->lines[0]) lines =
                &all->families.items[entry->value - 1].lines[which];
            all->failed = !LK_RESERVE(lines->items, lines->capacity, lines->count + 1);
            if (!all->failed)
                lines->items[lines->count++] = (line){start, false};
        }
        start = at + (*at == '\n');
    }
    lk_text_free(&shape);
}

static bool is_one_of(const char *word, const char *const *words)
{
    size_t length = 0;
    while (isalpha((unsigned char)word[length]) || word[length] == '/')
        length++;
    for (; *words; words++)
        if (strlen(*words) == length && strncasecmp(word, *words, length) == 0)
            return true;
    return length > 2 && strncmp(word + length - 2, "/s", 2) == 0;
}

/* Two runs may well print the same time by chance. */
static bool measures_time(const char *start, const char *number)
{
    static const char *const units[] = {"s",    "sec",          "secs",  "seconds", "ms",
                                        "msec", "milliseconds", "us",    "usec",    "microseconds",
                                        "ns",   "gflops",       "mlups", NULL};
    static const char *const labels[] = {"time", "elapsed", "runtime", "seconds",
                                         "took", "wall",    NULL};
    const char *unit = number + strspn(number, "0123456789.+-");
    if (*unit == 'e')
        unit += 1 + strspn(unit + 1, "0123456789+-");
    const char *label = number;
    while (label > start && !isalnum((unsigned char)label[-1]))
        label--;
    while (label > start && isalpha((unsigned char)label[-1]))
        label--;
    const char *end = number + number_length(number);
    const bool is_clock =
        (*end == ':' && isdigit((unsigned char)end[1])) ||
        (number - start > 1 && number[-1] == ':' && isdigit((unsigned char)number[-2]));
    return is_clock || is_one_of(unit + strspn(unit, " (["), units) || is_one_of(label, labels) ||
           (label < number && is_one_of(label, units + 4));
}

static bool is_same_number(const char *a, const char *b)
{
    return number_length(a) == number_length(b) && memcmp(a, b, number_length(a)) == 0;
}

static bool agrees(const char *clean, const char *again, const char *found, bool *has_numbers)
{
    const char *start = clean;
    for (; !ends_line(*(clean = next_number(clean))); clean += number_length(clean)) {
        again = next_number(again);
        found = next_number(found);
        if (is_same_number(clean, again) && !measures_time(start, clean)) {
            *has_numbers = true;
            if (!is_same_number(clean, found))
                return false;
        }
        again += number_length(again);
        found += number_length(found);
    }
    return true;
}

static void match_family(family *alike, lk_transcript_match *match, const char **last_matched)
{
    const size_t count = alike->lines[FOUND].count;
    if (count > 0 && !alike->lines[CLEAN].count && !alike->lines[AGAIN].count &&
        (!match->news || alike->lines[FOUND].items->text < match->news))
        match->news = alike->lines[FOUND].items->text;
    size_t next = 0;
    for (size_t k = 0;
         k < alike->lines[CLEAN].count && k < alike->lines[AGAIN].count && !match->missing; k++) {
        const char *clean = alike->lines[CLEAN].items[k].text;
        line *found = NULL;
        for (size_t tried = 0; tried < count && !found; tried++, next++) {
            line *each = &alike->lines[FOUND].items[next % count];
            if (!each->matched &&
                agrees(clean, alike->lines[AGAIN].items[k].text, each->text, &match->has_numbers))
                found = each;
        }
        if (!found) {
            match->missing = clean;
            return;
        }
        found->matched = true;
        *last_matched = found->text > *last_matched ? found->text : *last_matched;
    }
}

lk_transcript_match lk_transcript_compare(const char *clean, const char *again, const char *found)
{
    transcript all = {0};
    add_lines(&all, clean, CLEAN);
    add_lines(&all, again, AGAIN);
    add_lines(&all, found, FOUND);
    lk_transcript_match match = {.failed = all.failed};
    const char *last_matched = found;
    for (size_t i = 0; i < all.families.count; i++) {
        match_family(&all.families.items[i], &match, &last_matched);
        for (int which = 0; which < TEXTS; which++)
            LK_LIST_FREE(all.families.items[i].lines[which]);
    }
    match.news_came_last = match.news && match.news >= last_matched;
    LK_LIST_FREE(all.families);
    lk_table_clear(&all.shapes);
    return match;
}
