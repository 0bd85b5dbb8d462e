#include "ptx/image/line_table.h"

#include <dwarf.h>

enum { NVIDIA_INLINED_CALL = 0x90, MOST_FOLDERS = 256 };

typedef struct {
    lk_bytes rest;
    bool failed;
} cursor;

typedef struct {
    unsigned step, range, first_special;
    int line_base;
    lk_bytes operand_counts;
    size_t files_before;
} unit_header;

static lk_bytes take(cursor *in, uint64_t size)
{
    in->failed |= size > in->rest.size;
    const lk_bytes taken = {in->rest.data, size < in->rest.size ? size : in->rest.size};
    in->rest = (lk_bytes){in->rest.data + taken.size, in->rest.size - taken.size};
    return taken;
}

static uint32_t fixed(cursor *in, size_t size)
{
    uint32_t value = 0;
    const lk_bytes taken = take(in, size);
    memcpy(&value, taken.data, taken.size);
    return value;
}

static uint32_t leb128(cursor *in, bool is_signed)
{
    uint32_t value = 0, byte = 0x80;
    unsigned shift = 0;
    for (; byte & 0x80; shift += shift < 32 ? 7 : 0) {
        byte = fixed(in, 1);
        value |= shift < 32 ? (byte & 0x7f) << shift : 0;
    }
    return is_signed && byte & 0x40 && shift < 32 ? value | UINT32_MAX << shift : value;
}

/* NULL for the empty string that ends a list. */
static const char *listed_name(cursor *in)
{
    const lk_bytes name = take(in, strnlen((const char *)in->rest.data, in->rest.size) + 1);
    return in->failed || name.size == 1 ? NULL : (const char *)name.data;
}

static bool read_header(cursor *unit, lk_line_table *table, unit_header *header)
{
    enum { NEWEST_VERSION = 3 };
    const uint32_t version = fixed(unit, 2), size = fixed(unit, 4);
    cursor in = {.rest = take(unit, size)};
    header->step = fixed(&in, 1);
    take(&in, 1);
    header->line_base = (int)(fixed(&in, 1) ^ 0x80) - 0x80;
    header->range = fixed(&in, 1);
    header->first_special = fixed(&in, 1);
    header->operand_counts = take(&in, header->first_special - 1);
    header->files_before = table->files.count;
    const char *folders[MOST_FOLDERS] = {0};
    size_t count = 1;
    while (count < MOST_FOLDERS && (folders[count] = listed_name(&in)))
        count++;
    for (const char *name; count < MOST_FOLDERS && (name = listed_name(&in));) {
        const uint32_t folder = leb128(&in, false);
        leb128(&in, false); /* its time and its size */
        leb128(&in, false);
        if (!LK_RESERVE(table->files.items, table->files.capacity, table->files.count + 1))
            return false;
        lk_text *path = &table->files.items[table->files.count++];
        *path = (lk_text){0};
        if (folder && folder < count && *name != '/')
            lk_text_printf(path, "%s/", folders[folder]);
        lk_text_printf(path, "%s", name);
    }
    return !in.failed && count < MOST_FOLDERS && version <= NEWEST_VERSION && header->range;
}

static bool add_row(lk_line_table *table, const unit_header *header, lk_line_row row)
{
    if (!LK_RESERVE(table->rows.items, table->rows.capacity, table->rows.count + 1))
        return false;
    const bool named = row.file && row.file <= table->files.count - header->files_before;
    row.file = named ? row.file + (uint32_t)header->files_before : 0;
    row.sequence = table->sequences;
    table->rows.items[table->rows.count++] = row;
    return true;
}

static bool read_rows(cursor *in, lk_line_table *table, const unit_header *header)
{
    static const lk_line_row start = {.file = 1, .line = 1};
    lk_line_row row = start;
    size_t first = table->rows.count; /* of this sequence */
    while (in->rest.size) {
        const unsigned code = fixed(in, 1), special = code - header->first_special;
        if (code >= header->first_special) {
            row.address += (uint64_t)(special / header->range) * header->step;
            row.line += (uint32_t)header->line_base + special % header->range;
        } else if (code == 0) {
            cursor extended = {.rest = take(in, leb128(in, false))};
            const unsigned kind = fixed(&extended, 1), caller = leb128(&extended, false);
            if (kind == NVIDIA_INLINED_CALL)
                row.caller =
                    caller && caller <= table->rows.count - first ? (uint32_t)first + caller : 0;
            if (kind == DW_LNE_end_sequence) {
                table->sequences++;
                first = table->rows.count;
                row = start;
            }
        } else if (code == DW_LNS_advance_pc) {
            row.address += (uint64_t)leb128(in, false) * header->step;
        } else if (code == DW_LNS_const_add_pc) {
            row.address += (uint64_t)((255 - header->first_special) / header->range) * header->step;
        } else if (code == DW_LNS_fixed_advance_pc) {
            row.address += fixed(in, 2);
        } else if (code == DW_LNS_advance_line) {
            row.line += leb128(in, true);
        } else if (code == DW_LNS_set_file) {
            row.file = leb128(in, false);
        } else {
            for (unsigned left = header->operand_counts.data[code - 1]; left; left--)
                leb128(in, false);
        }
        if ((code >= header->first_special || code == DW_LNS_copy) && !add_row(table, header, row))
            return false;
    }
    return !in->failed;
}

bool lk_line_table_read(lk_bytes section, lk_line_table *table)
{
    cursor all = {.rest = section};
    while (all.rest.size) {
        const uint32_t size = fixed(&all, 4);
        cursor unit = {.rest = take(&all, size)};
        unit_header header;
        if (all.failed ||
            (size && !(read_header(&unit, table, &header) && read_rows(&unit, table, &header))))
            return false;
    }
    return true;
}

void lk_line_table_free(lk_line_table *table)
{
    for (size_t i = 0; i < table->files.count; i++)
        lk_text_free(&table->files.items[i]);
    LK_LIST_FREE(table->files);
    LK_LIST_FREE(table->rows);
}
