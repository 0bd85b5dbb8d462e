#include "control/ledger.h"

#include <inttypes.h>

/* Entries are single lines with tabs between their fields, so their text may hold neither. */
static const char *keep(lk_ledger *ledger, const char *text)
{
    char *flat = lk_duplicate(text ? text : "", text ? strlen(text) + 1 : 1);
    for (char *at = flat; (at = strpbrk(at, "\t\r\n")) != NULL;)
        *at = ' ';
    const char *kept = lk_table_at(&ledger->strings, flat)->key;
    free(flat);
    return kept;
}

size_t lk_ledger_add(lk_ledger *ledger, const char *key, lk_entry entry)
{
    lk_table_entry *known = lk_table_at(&ledger->keys, key);
    if (known->value) {
        ledger->entries.items[known->value - 1].count += entry.count;
    } else {
        entry.text = keep(ledger, entry.text);
        entry.detail = keep(ledger, entry.detail);
        LK_PUSH(ledger->entries, entry);
        known->value = ledger->entries.count;
    }
    return known->value - 1;
}

void lk_entry_format(const lk_entry *entry, lk_text *line)
{
    lk_text_printf(line, "%" PRIu64 "\t%u\t%u\t%" PRIu64 "\t%s\t%s\n", entry->count, entry->type,
                   entry->kind, entry->number, entry->text, entry->detail);
}

static bool take_number(char **rest, uint64_t *number)
{
    char *end = NULL;
    *number = strtoull(*rest, &end, 10);
    if (end == *rest || *end != '\t')
        return false;
    *rest = end + 1;
    return true;
}

bool lk_ledger_replay(lk_ledger *ledger, char *line)
{
    lk_entry entry = {0};
    uint64_t type = 0;
    uint64_t kind = 0;
    if (!take_number(&line, &entry.count))
        return false;
    char *key = lk_duplicate(line, strlen(line) + 1);
    const bool sound = take_number(&line, &type) && take_number(&line, &kind) &&
                       take_number(&line, &entry.number) && strchr(line, '\t') && entry.count &&
                       type <= LK_ENTRY_UNSUPPORTED &&
                       kind < (type == LK_ENTRY_POINT ? LK_CALL_CLASSES : LK_FINDING_KINDS);
    if (sound) {
        entry.type = (lk_entry_type)type;
        entry.kind = (unsigned)kind;
        entry.text = strsep(&line, "\t");
        entry.detail = line;
        lk_ledger_add(ledger, key, entry);
    }
    free(key);
    return sound;
}

static void list_entry(lk_ledger *ledger, const lk_entry *entry)
{
    switch (entry->type) {
    case LK_ENTRY_FINDING:
        LK_PUSH(ledger->findings,
                (lk_mock_finding){(lk_finding_kind)entry->kind, entry->text, entry->count,
                                  entry->number != 0, entry->detail});
        break;
    case LK_ENTRY_POINT:
        LK_PUSH(ledger->points,
                (lk_mock_point){entry->text, (lk_call_class)entry->kind, entry->number,
                                entry->count - 1, (unsigned)strtoul(entry->detail, NULL, 10)});
        break;
    case LK_ENTRY_KERNEL:
        LK_PUSH(ledger->kernels, (lk_mock_kernel){entry->text, entry->detail, entry->count});
        break;
    case LK_ENTRY_UNSUPPORTED:
        LK_PUSH(ledger->unsupported, entry->text);
        break;
    }
}

lk_mock_record lk_ledger_view(lk_ledger *ledger, const lk_counters *counters)
{
    ledger->findings.count = ledger->points.count = 0;
    ledger->kernels.count = ledger->unsupported.count = 0;
    for (size_t i = 0; i < ledger->entries.count; i++)
        list_entry(ledger, &ledger->entries.items[i]);

    lk_mock_record record = {.findings = ledger->findings.items,
                             .finding_count = ledger->findings.count,
                             .points = ledger->points.items,
                             .point_count = ledger->points.count,
                             .kernels = ledger->kernels.items,
                             .kernel_count = ledger->kernels.count,
                             .unsupported = ledger->unsupported.items,
                             .unsupported_count = ledger->unsupported.count,
                             .calls = counters->calls,
                             .injected = counters->injected,
                             .first_injected = counters->first_injected,
                             .went_on = counters->went_on,
                             .errors_read = counters->errors_read,
                             .crash_stack = counters->crash_stack,
                             .unread_stack = counters->unread_stack,
                             .launches = counters->launches,
                             .allocations = counters->allocations,
                             .frees = counters->frees,
                             .live_bytes = counters->live_bytes,
                             .peak_bytes = counters->peak_bytes};
    memcpy(record.fallible, counters->fallible, sizeof record.fallible);
    for (size_t i = 0; i < record.finding_count; i++)
        record.failing_count += !record.findings[i].allowed;
    return record;
}

void lk_ledger_clear(lk_ledger *ledger)
{
    LK_LIST_FREE(ledger->entries);
    LK_LIST_FREE(ledger->findings);
    LK_LIST_FREE(ledger->points);
    LK_LIST_FREE(ledger->kernels);
    LK_LIST_FREE(ledger->unsupported);
    lk_table_clear(&ledger->keys);
    lk_table_clear(&ledger->strings);
}
