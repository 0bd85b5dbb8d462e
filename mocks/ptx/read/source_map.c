#include "ptx/read/source_map.h"

#include <internal/list.h>

enum { MOST_CALLERS = 256 };

typedef struct {
    const lk_ptx_function *function;
    lk_lexer lexer;
    lk_source_map *map;
    lk_table known;  /* places by all of their fields */
    lk_table latest; /* places by file, line and column */
} reader;

static uint32_t add_place(reader *r, lk_source_place place)
{
    lk_table_entry *known = lk_lexer_need(&r->lexer, lk_table_add(&r->known, &place, sizeof place));
    lk_table_entry *latest = lk_lexer_need(
        &r->lexer, lk_table_add(&r->latest, &place, offsetof(lk_source_place, caller)));
    if (!known || !latest)
        return 0;
    lk_source_place *added =
        known->value ? NULL : lk_lexer_need(&r->lexer, LK_APPEND(r->map->places, r->map->count));
    if (added) {
        *added = place;
        known->value = r->map->count - 1;
    }
    return (uint32_t)(latest->value = known->value);
}

/* nvcc names only the innermost caller, which an earlier directive has placed. */
static uint32_t read_place(reader *r, unsigned depth)
{
    lk_lexer *lexer = &r->lexer;
    lk_source_place place = {0};
    place.file = lk_module_file(r->function->module, r->function->unit,
                                (uint32_t)lk_lexer_count(lexer, UINT32_MAX));
    place.line = (uint32_t)lk_lexer_count(lexer, UINT32_MAX);
    place.column = (uint32_t)lk_lexer_count(lexer, UINT32_MAX);
    if (lk_lexer_at(lexer, ",") && depth < MOST_CALLERS) {
        while (lexer->kind != TOKEN_END && !lk_lexer_accept(lexer, "inlined_at"))
            lk_lexer_next(lexer);
        place.caller = read_place(r, depth + 1);
    } else if (depth > 0) {
        const lk_table_entry *latest =
            lk_table_find(&r->latest, &place, offsetof(lk_source_place, caller));
        if (latest)
            return (uint32_t)latest->value;
    }
    return add_place(r, place);
}

bool lk_source_map_read(const lk_ptx_function *function, lk_source_map *map)
{
    const lk_code *code = &function->code;
    *map = (lk_source_map){.of_op = calloc(code->op_count, sizeof *map->of_op)};
    if (!map->of_op || !LK_APPEND(map->places, map->count))
        return false;
    reader r = {function, lk_lexer_start(function->body, function->header_line, NULL), .map = map};
    uint32_t place = 0;
    for (size_t i = 0; i < code->op_count; i++) {
        const char *text = lk_module_site(function->module, code->ops[i].site)->text;
        while (r.lexer.kind != TOKEN_END && r.lexer.token.text < text) {
            if (lk_lexer_accept(&r.lexer, ".loc"))
                place = read_place(&r, 0);
            else
                lk_lexer_next(&r.lexer);
        }
        map->of_op[i] = place;
    }
    lk_table_clear(&r.known);
    lk_table_clear(&r.latest);
    return r.lexer.status != LK_ERR_MEMORY;
}

void lk_source_map_free(lk_source_map *map)
{
    free(map->places);
    free(map->of_op);
}
