#include <lockstep/file.h>
#include <lockstep/scratch.h>

#include <glob.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

static lk_error err;
static lk_path scratch;

static void assert_file_is(const char *path, const char *expected)
{
    char text[64] = {0};
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    if (file) {
        assert_int_equal(fread(text, 1, sizeof text - 1, file), strlen(expected));
        fclose(file);
    }
    assert_string_equal(text, expected);
}

static void assert_no_temporary_file(void)
{
    glob_t found;
    assert_int_equal(glob("*.tmp", 0, NULL, &found), GLOB_NOMATCH);
    globfree(&found);
}

static void the_old_file_stays_until_the_new_one_is_committed(void **state)
{
    (void)state;
    assert_int_equal(lk_file_write("a", "old", 3, &err), LK_OK);
    lk_output output;
    for (int commit = 0; commit < 2; commit++) {
        assert_int_equal(lk_output_open(&output, "a", &err), LK_OK);
        fputs("new", output.stream);
        fflush(output.stream);
        assert_file_is("a", "old");
        if (commit)
            assert_int_equal(lk_output_commit(&output, &err), LK_OK);
        lk_output_discard(&output);
        assert_no_temporary_file();
    }
    assert_file_is("a", "new");
}

static void a_failed_write_loses_nothing(void **state)
{
    (void)state;
    static const char large[1 << 16];
    assert_int_equal(lk_file_write("b", "old", 3, &err), LK_OK);
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, usual.rlim_max}), 0);
    const lk_status status = lk_file_write("b", large, sizeof large, &err);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(status, LK_ERR_IO);
    assert_non_null(strstr(err.message, "cannot write b"));
    assert_file_is("b", "old");
    assert_no_temporary_file();
    assert_int_equal(lk_file_write("absent/b", "", 0, &err), LK_ERR_IO);
}

static void a_link_is_written_through_and_not_replaced(void **state)
{
    (void)state;
    assert_int_equal(symlink("target", "link"), 0);
    assert_int_equal(lk_file_write("link", "text", 4, &err), LK_OK);
    assert_file_is("target", "text");
}

static void folders_are_made_with_their_parents(void **state)
{
    (void)state;
    assert_int_equal(lk_folder_create("x/y//z/", &err), LK_OK);
    assert_int_equal(lk_folder_create("x/y", &err), LK_OK);
    assert_int_equal(lk_file_write("x/y/z/file", "", 0, &err), LK_OK);
    assert_int_equal(lk_folder_create("x/y/z/file/deeper", &err), LK_ERR_IO);
    assert_non_null(strstr(err.message, "x/y/z/file: Not a directory"));
    assert_int_equal(lk_folder_create("", &err), LK_ERR_ARGUMENT);
}

static void paths_are_never_cut_short(void **state)
{
    (void)state;
    lk_path path;
    const int most = (int)sizeof path.text - 1;
    assert_int_equal(lk_path_format(&path, &err, "%*s", most, "a"), LK_OK);
    assert_int_equal(lk_path_format(&path, &err, "%*s", most + 1, "a"), LK_ERR_ARGUMENT);
}

static void own_files_are_found_from_any_folder(void **state)
{
    (void)state;
    lk_path path;
    assert_int_equal(setenv("LOCKSTEP_PREFIX", "/opt/lk", 1), 0);
    assert_int_equal(lk_path_installed(&path, "bin/lockstep", &err), LK_OK);
    assert_string_equal(path.text, "/opt/lk/bin/lockstep");
    assert_int_equal(unsetenv("LOCKSTEP_PREFIX"), 0);
    assert_int_equal(lk_path_installed(&path, "share/lockstep/fixtures/cases", &err), LK_OK);
    assert_int_equal(access(path.text, R_OK), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_old_file_stays_until_the_new_one_is_committed),
        cmocka_unit_test(a_failed_write_loses_nothing),
        cmocka_unit_test(a_link_is_written_through_and_not_replaced),
        cmocka_unit_test(folders_are_made_with_their_parents),
        cmocka_unit_test(paths_are_never_cut_short),
        cmocka_unit_test(own_files_are_found_from_any_folder),
    };
    if (lk_scratch_create(&scratch, &err) != LK_OK || chdir(scratch.text) != 0)
        return 1;
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    lk_scratch_remove(&scratch);
    return failures;
}
