#include "command_run.h"

#include <lockstep/scratch.h>
#include <lockstep/text.h>

#include <stdlib.h>
#include <unistd.h>

lk_process_outcome last_run;
json_t *last_result;
static lk_path scratch;

static void forget_last_run(void)
{
    lk_process_outcome_free(&last_run);
    json_decref(last_result);
    last_result = NULL;
    remove("result.json");
}

int enter_scratch(void **state)
{
    (void)state;
    lk_text path = {0};
    const char *inherited = getenv("PATH");
    lk_text_printf(&path, "%s:%s", installed("bin"), inherited ? inherited : "/usr/bin:/bin");
    const int failed = setenv("PATH", lk_text_string(&path), 1);
    lk_text_free(&path);
    return failed || lk_scratch_create(&scratch, NULL) != LK_OK || chdir(scratch.text) != 0;
}

int leave_scratch(void **state)
{
    (void)state;
    forget_last_run();
    lk_scratch_remove(&scratch);
    return 0;
}

const char *run_command(int exit_code, const char *const *argv)
{
    forget_last_run();
    lk_assert_ok(lk_process_run(&(lk_process){.argv = argv}, &last_run, LK_ERR));
    lk_result_file_read("result.json", &last_result, NULL);
    if (last_run.exit_code == exit_code)
        return NULL;
    return lk_assert_format("expected exit code %d, but %s %s:\n%s%s", exit_code, argv[0],
                            last_run.ending, last_run.err, last_run.out);
}

const json_t *assert_check(const char *name, const char *status, const char *words)
{
    size_t index;
    const json_t *check;
    json_array_foreach (json_object_get(last_result, "checks"), index, check) {
        if (strcmp(lk_json_text(check, "name"), name) != 0)
            continue;
        assert_holds(lk_json_text(check, "message"), words);
        assert_string_equal(lk_json_text(check, "status"), status);
        return check;
    }
    lk_assert_fail(lk_assert_format("the result has no check %s", name), __FILE__, __LINE__);
}

double metric(const char *name)
{
    const json_t *value = json_object_get(json_object_get(last_result, "metrics"), name);
    lk_assert(json_is_number(value), "the result has no metric %s", name);
    return json_number_value(value);
}

const char *installed(const char *relative)
{
    static lk_path paths[8];
    static size_t count;
    lk_path *path = &paths[count++ % LK_COUNT(paths)];
    lk_assert_ok(lk_path_installed(path, relative, LK_ERR));
    return path->text;
}

void write_text(const char *path, const char *text)
{
    lk_assert_ok(lk_file_write(path, text, strlen(text), LK_ERR));
}

const char *read_text(const char *path)
{
    static char text[(64 << 10) + 1];
    FILE *file = fopen(path, "re");
    lk_assert(file, "cannot open %s", path);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return text;
}
