#include "manual.h"

#include "tolerance_options.h"

static const char opening[] =
    ".TH LOCKSTEP 1 \"\" \"Lockstep " LOCKSTEP_VERSION "\"\n"
    ".SH NAME\n"
    "lockstep \\- validation and regression gates for CUDA solvers, with or without a GPU\n"
    ".SH SYNOPSIS\n"
    ".B lockstep\n"
    ".I COMMAND\n"
    ".RI [ OPTIONS ]\n"
    ".RI [ ARGS ...]\n"
    ".SH DESCRIPTION\n"
    "Lockstep turns the contracts of a CUDA solver into tests.\n"
    "Most run with no GPU, because its mock driver executes the real kernels.\n"
    "The manual is installed in\n"
    ".IR share/doc/lockstep .\n"
    ".SH OPTIONS\n"
    "Every command takes these.\n";

static const char closing[] =
    ".SH EXIT STATUS\n"
    ".TP\n.B 0\nPassed, and something was checked.\n"
    ".TP\n.B 1\nA check failed.\n"
    ".TP\n.B 2\nBad arguments or unreadable input.\n"
    ".TP\n.B 3\nCannot be judged here: no GPU, an unsupported call or instruction,\n"
    "a program that bypassed the mock, or timings that are too noisy.\n"
    ".SH ENVIRONMENT\n"
    ".TP\n.B LOCKSTEP_COMMIT\nThe commit that results record.\n"
    "By default, that of the git checkout around the working folder.\n"
    ".TP\n.B LOCKSTEP_PREFIX\nThe installation to take the mock, the suites and the fixtures "
    "from.\n"
    "By default, the one that the program is in.\n"
    ".TP\n.B TMPDIR\nWhere scratch folders go.\n";

static void put_text(const char *text)
{
    for (const char *at = text; *at; at++) {
        if ((at == text || at[-1] == '\n') && (*at == '.' || *at == '\''))
            fputs("\\&", stdout);
        if (*at == '\\' || *at == '-' || *at == '\'')
            fputs(*at == '\\' ? "\\e" : *at == '-' ? "\\-" : "\\(aq", stdout);
        else
            putchar(*at);
    }
}

/* The words of --help are laid out by hand, so they keep their lines. */
static void put_block(const char *text, bool indented)
{
    printf(".PP\n%s.nf\n", indented ? ".RS\n" : "");
    put_text(text);
    printf("\n.fi\n%s", indented ? ".RE\n" : "");
}

static void put_options(const lk_option *option)
{
    for (; option && option->name; option++) {
        fputs(".TP\n\\fB", stdout);
        put_text(option->name);
        if (option->value) {
            fputs(" \\fI", stdout);
            put_text(option->value);
        }
        fputs("\\fR\n", stdout);
        put_text(option->help);
        putchar('\n');
    }
}

static void put_command(const lk_command *command)
{
    printf(".SS lockstep %s [OPTIONS]%s", command->name, command->operands ? " " : "");
    put_text(command->operands ? command->operands : "");
    putchar('\n');
    put_text(command->summary);
    puts(".");
    if (command->details)
        put_block(command->details, false);
    put_options(command->options);
    put_options(command->takes_tolerances ? lk_tolerance_options : NULL);
    put_options(command->shared_options);
    puts(".PP\nExample:");
    put_block(command->example, true);
}

void lk_manual_print(const lk_command *const *commands, const lk_option *common_options)
{
    fputs(opening, stdout);
    put_options(common_options);
    puts(".SH COMMANDS");
    for (; *commands; commands++)
        put_command(*commands);
    fputs(closing, stdout);
}
