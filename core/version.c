#include <lockstep/version.h>

#include <lockstep/process.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *lk_version(void)
{
    return LOCKSTEP_VERSION;
}

const char *lk_commit(void)
{
    static char commit[64];
    const char *given = getenv("LOCKSTEP_COMMIT");
    if (given && *given)
        return given;
    if (commit[0])
        return commit;

    const char *argv[] = {"git",         "describe",    "--always", "--dirty",
                          "--abbrev=12", "--exclude=*", NULL};
    lk_process_outcome git;
    const bool known =
        lk_process_run(&(lk_process){.argv = argv, .timeout_seconds = 10}, &git, NULL) == LK_OK &&
        git.exit_code == 0;
    const char *line = known ? git.out : "unknown";
    snprintf(commit, sizeof commit, "%.*s", (int)strcspn(line, "\n"), line);
    lk_process_outcome_free(&git);
    return commit;
}
