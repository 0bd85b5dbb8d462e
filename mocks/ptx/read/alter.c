#include "ptx/alter.h"

#include "ptx/read/reader.h"

#include <internal/table.h>
#include <string.h>

/* From its header to its closing brace. */
static lk_name text_of(const lk_ptx_function *function)
{
    lk_lexer lexer = lk_lexer_start(function->body, 1, NULL);
    lk_lexer_skip_braces(&lexer);
    const char *end = lexer.kind == TOKEN_END ? strchr(function->body, '\0') : lexer.token.text;
    while (end > function->body && end[-1] != '}')
        end--;
    return (lk_name){function->header, (size_t)(end - function->header)};
}

uint64_t lk_function_key(const lk_ptx_function *function)
{
    const lk_name text = text_of(function);
    return lk_hash(text.text, text.length);
}

static lk_ptx_function *find_function(const lk_ptx_module *module, const lk_alteration *change)
{
    for (size_t i = 0; i < module->function_count; i++) {
        lk_ptx_function *function = module->functions[i];
        if (function->body && strcmp(function->signature.name, change->function) == 0 &&
            (change->from || lk_function_key(function) == change->key))
            return function;
    }
    return NULL;
}

/* The next piece to replace, at or after `from`; without a text if there is none. */
static lk_name next_piece(lk_name within, const char *from, const lk_alteration *change)
{
    if (change->from) {
        const size_t length = strlen(change->from),
                     left = within.length - (size_t)(from - within.text);
        return (lk_name){length ? memmem(from, left, change->from, length) : NULL, length};
    }
    if (from > within.text || change->offset >= within.length)
        return (lk_name){0};
    lk_lexer lexer = lk_lexer_start(within.text + change->offset, 1, NULL);
    while (lexer.kind != TOKEN_END && !lk_lexer_at(&lexer, ";"))
        lk_lexer_next(&lexer);
    return lexer.kind == TOKEN_END
               ? (lk_name){0}
               : (lk_name){within.text + change->offset,
                           (size_t)(lexer.token.text - within.text) - change->offset};
}

static lk_status count_unsupported(lk_ptx_function *function, size_t *count, lk_error *err)
{
    LK_TRY(lk_decode_function(function, err));
    for (size_t i = 0; i < function->code.op_count; i++)
        *count += function->code.ops[i].kind == OP_UNSUPPORTED;
    return LK_OK;
}

static lk_status check_result(lk_ptx_function *original, const lk_text *text, unsigned capability,
                              lk_error *err)
{
    lk_ptx_module *copy = NULL;
    size_t before = 0, after = 0;
    LK_TRY(count_unsupported(original, &before, err));
    LK_TRY(lk_module_load(text->data, text->length, capability, &copy, err));
    const lk_status status = original->index < copy->function_count
                                 ? count_unsupported(copy->functions[original->index], &after, err)
                                 : lk_fail(err, LK_ERR_INPUT, "the function is gone");
    lk_module_destroy(copy);
    if (status == LK_OK && after > before)
        return lk_fail(err, LK_ERR_INPUT, "the mock has no such instruction");
    return status;
}

static void replace_pieces(const lk_ptx_function *function, const lk_alteration *change,
                           lk_text *altered)
{
    const lk_name within = text_of(function);
    const char *rest = function->module->text;
    for (lk_name piece = next_piece(within, within.text, change); piece.text;
         piece = next_piece(within, rest, change)) {
        lk_text_append(altered, rest, (size_t)(piece.text - rest));
        lk_text_printf(altered, "%s", change->to);
        rest = piece.text + piece.length;
    }
    if (altered->length)
        lk_text_append(altered, rest, strlen(rest));
}

lk_status lk_ptx_alter(const lk_text *ptx, const lk_alteration *change, unsigned capability,
                       lk_text *altered, lk_error *err)
{
    lk_ptx_module *module = NULL;
    if (!strstr(lk_text_string(ptx), change->function) ||
        lk_module_load(ptx->data, ptx->length, capability, &module, NULL) != LK_OK)
        return LK_OK;
    lk_ptx_function *function = find_function(module, change);
    if (function)
        replace_pieces(function, change, altered);
    lk_status status =
        altered->failed ? lk_fail(err, LK_ERR_MEMORY, "no host memory for a module") : LK_OK;
    if (status == LK_OK && function && altered->length)
        status = check_result(function, altered, capability, err);
    lk_module_destroy(module);
    return status;
}
