#include "ptx/alter.h"

#include "ptx/read/reader.h"

#include <internal/convert.h>
#include <internal/table.h>
#include <stdlib.h>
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

/* Returns the number of the first source file that it passes, or 0. */
static uint32_t next_token(lk_lexer *lexer)
{
    uint32_t file = 0;
    lk_lexer_next(lexer);
    while (lk_lexer_at(lexer, ".loc")) {
        file = file ?: (uint32_t)strtoul(lexer->token.text + lexer->token.length, NULL, 10);
        lk_lexer_skip_line(lexer, lexer->line);
    }
    return file;
}

uint64_t lk_tokens_between(const char *from, const char *to)
{
    uint64_t count = 0;
    for (lk_lexer lexer = lk_lexer_start(from, 1, NULL);
         lexer.kind != TOKEN_END && lexer.token.text < to; next_token(&lexer))
        count++;
    return count;
}

static lk_name after_last(lk_name name, char mark)
{
    const char *at = memrchr(name.text, mark, name.length);
    return at ? (lk_name){at + 1, name.length - (size_t)(at + 1 - name.text)} : name;
}

/* The compiler numbers its own names through the whole module, as in $L__BB7_2 and $str$3. */
static lk_name lasting_part(lk_name token)
{
    if (lk_starts_with(token.text, "$L__BB"))
        return after_last(token, '_');
    const bool is_numbered = *token.text == '$' || lk_starts_with(token.text, "__local_depot") ||
                             lk_starts_with(token.text, "prototype_");
    return (lk_name){token.text, is_numbered ? 0 : token.length};
}

static uint64_t with_name(uint64_t key, lk_name name)
{
    const uint64_t parts[] = {key, lk_hash(name.text, name.length)};
    return lk_hash(parts, sizeof parts);
}

uint64_t lk_function_key(const lk_ptx_function *function)
{
    const lk_name text = text_of(function);
    uint64_t key = 0;
    uint32_t file = 0;
    for (lk_lexer lexer = lk_lexer_start(text.text, 1, NULL);
         lexer.kind != TOKEN_END && lexer.token.text < text.text + text.length;) {
        key = with_name(key, lasting_part(lexer.token));
        const uint32_t passed = next_token(&lexer);
        file = file ?: passed;
    }
    file = lk_module_file(function->module, function->unit, file);
    return file ? with_name(key, after_last(function->module->files[file - 1].path, '/')) : key;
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
    if (from > within.text)
        return (lk_name){0};
    lk_lexer lexer = lk_lexer_start(within.text, 1, NULL);
    for (uint64_t i = 0; i < change->offset && lexer.kind != TOKEN_END; i++)
        next_token(&lexer);
    const char *start = lexer.token.text;
    while (lexer.kind != TOKEN_END && !lk_lexer_at(&lexer, ";"))
        lk_lexer_next(&lexer);
    return lexer.kind == TOKEN_END || lexer.token.text >= within.text + within.length
               ? (lk_name){0}
               : (lk_name){start, (size_t)(lexer.token.text - start)};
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
