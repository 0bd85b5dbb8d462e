#include "outputs.h"

#include <internal/convert.h>
#include <lockstep/input.h>
#include <lockstep/report.h>

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_PREVIOUS_BYTES = 64 << 20, HEAD_BYTES = 512 };

static lk_result_writer *const writers[RESULT_FILES] = {
    lk_result_write_json, lk_result_write_junit, lk_result_write_json, lk_result_write_junit};

static bool same_file(const char *one, const char *other)
{
    struct stat a, b;
    return one && other && !lk_is_stream(one) && stat(one, &a) == 0 && stat(other, &b) == 0 &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static bool lies_in(const char *path, const char *folder)
{
    lk_path file, parent;
    return realpath(path, file.text) && realpath(folder, parent.text) &&
           lk_starts_with(file.text, parent.text) && file.text[strlen(parent.text)] == '/';
}

/* Whether the file holds nothing to lose but a result: one of `command`, unless that is NULL. */
static bool is_replaceable(const char *path, const char *command)
{
    char head[HEAD_BYTES + 1] = "", as_json[128], as_junit[128];
    FILE *file = lk_is_stream(path) ? NULL : fopen(path, "re");
    if (!file)
        return true;
    const size_t length = fread(head, 1, HEAD_BYTES, file);
    fclose(file);
    snprintf(as_json, sizeof as_json, "\"command\": \"%s%s", command ?: "", command ? "\"" : "");
    snprintf(as_junit, sizeof as_junit, "<testsuite name=\"%s%s", command ?: "",
             command ? "\"" : "");
    return length == 0 || (strstr(head, as_json) && strstr(head, "\"verdict\"")) ||
           strstr(head, as_junit);
}

/* The option, other than `own`, that names the file at `path`; NULL if there is none. */
static const lk_option *option_naming(const lk_option *option, const char *path,
                                      const lk_option *own)
{
    for (; option && option->name; option++) {
        const bool single = option->type == OPTION_TEXT || option->type == OPTION_OUTPUT;
        if (single && option != own && same_file(path, *(const char **)option->target))
            return option;
        const lk_words *words = option->target;
        for (size_t i = 0; option->type == OPTION_TEXTS && i < words->count; i++)
            if (same_file(path, words->items[i]))
                return option;
    }
    return NULL;
}

/* `own` is the option that has the command write `path`, or NULL for a file of the result. */
static lk_status check_not_an_option(const lk_command *command, const char *path,
                                     const lk_option *own, lk_error *err)
{
    const lk_option *option = option_naming(command->options, path, own)
                                  ?: option_naming(command->shared_options, path, own);
    if (option)
        return lk_fail(err, LK_ERR_ARGUMENT, "%s is an output, and is also given to %s", path,
                       option->name);
    return LK_OK;
}

static lk_status check_not_input(const lk_command *command, const lk_invocation *call,
                                 const char *path, const lk_option *own, lk_error *err)
{
    LK_TRY(check_not_an_option(command, path, own, err));
    for (size_t i = 0; i < call->count; i++)
        if (same_file(path, call->operands[i]) ||
            (!command->takes_program && !command->joins_results &&
             lies_in(path, call->operands[i]) && !is_replaceable(path, command->name)))
            return lk_fail(err, LK_ERR_ARGUMENT,
                           "%s is an input, and the output would overwrite it; choose another",
                           path);
    if (command->joins_results && !is_replaceable(path, command->name))
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "the report would overwrite %s, a job's own result; choose another output",
                       path);
    return LK_OK;
}

static lk_status check_written_files(const lk_command *command, const lk_invocation *call,
                                     const lk_option *option, lk_error *err)
{
    for (; option && option->name; option++)
        if (option->type == OPTION_OUTPUT && *(const char **)option->target)
            LK_TRY(check_not_input(command, call, *(const char **)option->target, option, err));
    return LK_OK;
}

static lk_result *unjudged(const lk_invocation *call, const lk_error *why)
{
    lk_result *result = lk_result_create(lk_result_get_command(call->result));
    if (result) {
        lk_result_context(result, "repeat", "%s", lk_result_get_context(call->result, "repeat"));
        lk_result_error(result, why);
    }
    return result;
}

static void remove_from(const char *folder, const char *name)
{
    lk_path path;
    if (lk_path_format(&path, NULL, "%s/%s", folder, name) == LK_OK)
        unlink(path.text);
}

/* The job that holds the folder will give its own verdict, and a report must not take that for
 * this one's too. */
static void leave_refusal(const char *folder, const lk_invocation *call, const lk_error *why)
{
    lk_path path;
    lk_result *refusal = unjudged(call, why);
    if (refusal && lk_path_format(&path, NULL, "%s/" LK_REFUSED_RESULT, folder) == LK_OK)
        (void)lk_result_write_json(refusal, path.text, NULL);
    lk_result_destroy(refusal);
}

static void clear_folder(lk_outputs *outputs, const lk_command *command)
{
    lk_text *previous = &outputs->previous;
    (void)lk_input_read(outputs->claims[OUT_JSON].path.text, MOST_PREVIOUS_BYTES, previous, NULL);
    if (strstr(lk_text_string(previous), "\n  \"verdict\": \"error\""))
        lk_text_free(previous);
    remove_from(outputs->folder, LK_REFUSED_RESULT);
    if (previous->length)
        remove_from(outputs->folder, LK_PREVIOUS_RESULT);
    if (command->joins_results) {
        remove_from(outputs->folder, "report.html");
        remove_from(outputs->folder, "summary.md");
    }
}

typedef struct {
    lk_outputs *outputs;
    const lk_command *command;
    const lk_invocation *call;
    lk_result *unfinished;
    bool understood;
} claimant;

static lk_status claim(const claimant *c, size_t which, const char *path, lk_error *err)
{
    lk_outputs *outputs = c->outputs;
    for (size_t earlier = 0; earlier < which; earlier++)
        if (outputs->held[earlier] && same_file(path, outputs->claims[earlier].path.text))
            return writers[earlier] == writers[which]
                       ? LK_OK
                       : lk_fail(err, LK_ERR_ARGUMENT, "%s cannot take both JSON and JUnit", path);
    LK_TRY(check_not_input(c->command, c->call, path, NULL, err));
    if (!c->understood && !is_replaceable(path, NULL))
        return LK_OK;
    LK_TRY(lk_claim_take(&outputs->claims[which], path, err));
    outputs->held[which] = true;
    /* Only now that it exists can a new file be seen to be named twice. */
    LK_TRY(check_not_an_option(c->command, path, NULL, err));
    if (outputs->claims[which].lock < 0)
        return LK_OK;
    if (which == OUT_JSON)
        clear_folder(outputs, c->command);
    return lk_claim_write(&outputs->claims[which], writers[which], c->unfinished, err);
}

static lk_status claim_folder(const claimant *c, lk_error *err)
{
    const char *folder = c->outputs->folder;
    lk_path json, junit;
    LK_TRY(lk_folder_create(folder, err));
    LK_TRY(lk_path_format(&json, err, "%s/result.json", folder));
    LK_TRY(lk_path_format(&junit, err, "%s/junit.xml", folder));
    const lk_status status = claim(c, OUT_JSON, json.text, err);
    if (status == LK_ERR_STATE)
        leave_refusal(folder, c->call, err);
    if (status == LK_ERR_STATE || status == LK_ERR_ARGUMENT)
        return status;
    const lk_status second = claim(c, OUT_JUNIT, junit.text, status == LK_OK ? err : NULL);
    return status == LK_OK ? second : status;
}

lk_status lk_outputs_claim(lk_outputs *outputs, const lk_command *command,
                           const lk_invocation *call, bool understood, lk_error *err)
{
    const lk_error started = {LK_ERR_STATE, "it was started and has not finished"};
    const claimant c = {outputs, command, call, unjudged(call, &started), understood};
    if (!c.unfinished)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for a result");
    lk_error faults[5] = {0};
    if (outputs->folder)
        (void)claim_folder(&c, &faults[0]);
    if (outputs->json)
        (void)claim(&c, NAMED_JSON, outputs->json, &faults[1]);
    if (outputs->junit)
        (void)claim(&c, NAMED_JUNIT, outputs->junit, &faults[2]);
    lk_result_destroy(c.unfinished);
    (void)check_written_files(command, call, command->options, &faults[3]);
    (void)check_written_files(command, call, command->shared_options, &faults[4]);
    for (const lk_error *fault = faults; fault < faults + LK_COUNT(faults); fault++)
        if (fault->status != LK_OK)
            return lk_fail(err, fault->status == LK_ERR_STATE ? LK_ERR_ARGUMENT : fault->status,
                           "%s", fault->message);
    return LK_OK;
}

void lk_outputs_keep_previous(const lk_outputs *outputs)
{
    lk_path path;
    if (outputs->previous.length &&
        lk_path_format(&path, NULL, "%s/" LK_PREVIOUS_RESULT, outputs->folder) == LK_OK)
        (void)lk_file_write(path.text, outputs->previous.data, outputs->previous.length, NULL);
}

lk_status lk_outputs_finish(lk_outputs *outputs, lk_result *result, lk_error *err)
{
    /* The JSON comes last, so that a report never reads a pass whose JUnit could not be stored. */
    static const size_t order[] = {NAMED_JUNIT, OUT_JUNIT, NAMED_JSON, OUT_JSON};
    lk_status status = LK_OK;
    for (size_t i = 0; i < RESULT_FILES; i++)
        if (outputs->held[order[i]] &&
            lk_claim_write(&outputs->claims[order[i]], writers[order[i]], result, err) != LK_OK) {
            status = err->status;
            lk_result_error(result, err);
        }
    for (size_t i = 0; i < RESULT_FILES; i++)
        if (outputs->held[i])
            lk_claim_release(&outputs->claims[i]);
    lk_text_free(&outputs->previous);
    return status;
}
