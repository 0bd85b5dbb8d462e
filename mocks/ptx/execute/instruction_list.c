#include "ptx/instruction_list.h"

#include "ptx/alter.h"
#include "ptx/execute/observer.h"
#include "ptx/read/reader.h"

#include <internal/list.h>
#include <inttypes.h>
#include <lockstep/text.h>
#include <stdatomic.h>

typedef struct {
    const lk_ptx_function *_Atomic function; /* NULL until a thread runs it */
    bool is_told;
} entry;

struct lk_instruction_list {
    LK_LIST(entry) sites;
    atomic_bool has_news;
    lk_observer observer;
};

static void start(void *list, void *state, lk_arena *arena)
{
    (void)arena;
    *(void **)state = list;
}

static bool count(void *state, const lk_ptx_function *function, const lk_op *op, uint32_t reached,
                  uint32_t running)
{
    (void)reached;
    lk_instruction_list *list = *(void **)state;
    entry *site = &list->sites.items[op->site];
    if (running && !atomic_load_explicit(&site->function, memory_order_relaxed)) {
        site->function = function;
        list->has_news = true;
    }
    return true;
}

bool lk_instruction_list_attach(lk_instruction_list **list, lk_ptx_launch *launch)
{
    const size_t sites = launch->kernel->module->site_count;
    if (!*list)
        *list = calloc(1, sizeof **list);
    lk_instruction_list *own = *list;
    if (!own || !LK_RESERVE(own->sites.items, own->sites.capacity, sites))
        return false;
    while (own->sites.count < sites)
        own->sites.items[own->sites.count++] = (entry){0};
    own->observer = (lk_observer){launch->observers, own, sizeof(void *), start, .count = count};
    launch->observers = &own->observer;
    return true;
}

static void describe(const lk_ptx_function *function, const lk_site *where, lk_text *fields)
{
    const lk_name path =
        where->file ? function->module->files[where->file - 1].path : (lk_name){"", 0};
    lk_text_printf(fields, "%u\t%.*s\t", where->file ? where->line : where->ptx_line,
                   (int)path.length, path.text);
    /* Token by token, so that neither comments nor line ends come along. */
    const char *end = where->text;
    for (lk_lexer lexer = lk_lexer_start(end, 1, NULL);
         lexer.kind != TOKEN_END && !lk_lexer_at(&lexer, ";"); lk_lexer_next(&lexer)) {
        lk_text_printf(fields, "%s%.*s", lexer.token.text > end ? " " : "", (int)lexer.token.length,
                       lexer.token.text);
        end = lexer.token.text + lexer.token.length;
    }
}

bool lk_instruction_list_tell(lk_instruction_list *list,
                              void (*tell)(bool is_function, const char *fields))
{
    if (!atomic_exchange(&list->has_news, false))
        return true;
    const lk_ptx_function *named = NULL;
    const char *last = NULL; /* instruction, which has `offset` */
    uint64_t key = 0, offset = 0;
    lk_text fields = {0};
    for (uint32_t i = 0; i < list->sites.count && !fields.failed; i++) {
        entry *site = &list->sites.items[i];
        const lk_ptx_function *function = site->function;
        if (!function || site->is_told)
            continue;
        site->is_told = true;
        const lk_site *where = lk_module_site(function->module, i);
        if (where->text == function->header ||
            (where->file && lk_module_is_toolkit_file(function->module, where->file)))
            continue;
        if (function != named) {
            named = function;
            last = NULL;
            key = lk_function_key(function);
            fields.length = 0;
            lk_text_printf(&fields, "%" PRIu64 "\t%s", key, function->signature.name);
            tell(true, lk_text_string(&fields));
        }
        offset = last && last <= where->text ? offset + lk_tokens_between(last, where->text)
                                             : lk_tokens_between(function->header, where->text);
        last = where->text;
        fields.length = 0;
        lk_text_printf(&fields, "%" PRIu64 "\t%" PRIu64 "\t", key, offset);
        describe(function, where, &fields);
        tell(false, lk_text_string(&fields));
    }
    const bool failed = fields.failed;
    lk_text_free(&fields);
    return !failed;
}

void lk_instruction_list_free(lk_instruction_list *list)
{
    if (list)
        LK_LIST_FREE(list->sites);
    free(list);
}
