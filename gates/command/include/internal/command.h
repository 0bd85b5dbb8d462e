/* What a command is. Each file cli/commands/NAME.c defines `const lk_command lk_command_NAME`. */
#pragma once

#include <lockstep/file.h>
#include <lockstep/result.h>

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    OPTION_FLAG,    /* bool */
    OPTION_TEXT,    /* const char * */
    OPTION_QUERY,   /* bool; with it the command only prints, and no result is claimed or written */
    OPTION_OUTPUT,  /* const char *; a file that the command writes, which may not be an input */
    OPTION_TEXTS,   /* lk_words; may be given again */
    OPTION_INTEGER, /* int64_t, from `least` to `most` */
    OPTION_NUMBER,  /* double, likewise */
    OPTION_CHOICE   /* int: the position in `value`, written as "a|b|c" */
} lk_option_type;

typedef struct {
    size_t count;
    const char *items[64];
} lk_words;

typedef struct lk_option {
    const char *name;  /* "--steps" or "-j" */
    const char *value; /* what --help shows after the name; NULL for a flag */
    lk_option_type type;
    void *target; /* a static variable that holds the default */
    const char *help;
    double least, most;
} lk_option;

typedef struct {
    size_t count;
    char **operands;   /* NULL-terminated: the arguments that are no options, and all after "--" */
    const char *out;   /* the --out folder, or NULL; it holds the claimed result files */
    lk_result *result; /* to be filled */
    bool has_dashes;   /* "--" was given */
    bool keeps_result; /* it will be stored as JSON, so exhibits are worth making */
    bool guards_out;   /* set by a command that keeps the data in `out` if it refuses to run */
    bool no_verdict;   /* it only lists or prints: exit 0, and write no result */
} lk_invocation;

typedef struct {
    const char *name;     /* "parity", "timing check" */
    const char *operands; /* for the usage line: "CASE.json" */
    size_t least_operands, most_operands;
    const char *summary; /* one line */
    const char *details; /* optional paragraphs for --help */
    const char *example;
    const lk_option *options;        /* each list ends with {0}; both are optional */
    const lk_option *shared_options; /* those that a family of commands has in common */
    const bool *reads_out;           /* optional: if set after parsing, --out is an input too */
    bool takes_tolerances;           /* it has the options of cli/tolerance_options.h */
    bool takes_program;              /* the first operand ends the options */
    bool runs_on_ranks;              /* under an MPI launcher, only rank 0 has a result */
    bool joins_results;              /* its outputs may replace only its own */
    /* Optional: the folder to take without --out; false if the operands give none. */
    bool (*default_out)(const lk_invocation *call, lk_path *folder);
    /* Does the work and prints what a person should see. A failure is printed to standard error and
     * recorded by the caller, which also writes --json, --junit and --out, and exits with the
     * result's code. */
    lk_status (*run)(lk_invocation *call, lk_error *err);
} lk_command;

/* Sets the host, the date and the commit. */
void lk_record_origin(lk_result *result);
