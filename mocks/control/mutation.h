/* What passes between `lockstep mutate` and the mock.
 *
 * It is apart from the mock's other settings and its report, so that it also holds for a program
 * that controls the mock itself. Fields are separated by tabs, and numbers are decimal.
 *
 * LK_MOCK_ENV_MUTANT has two limits, of a launch's instructions and of a process's work, each 0 for
 * none, and then an order:
 *
 *     none
 *     list                                      tell what could be altered
 *     instruction  FUNCTION  KEY  OFFSET  TEXT  put TEXT in place of one instruction
 *     text  FUNCTION  FROM  TO                  put TO in place of each FROM in a function
 *     call  ID                                  alter the call that was listed with this id
 *
 * Each process appends lines to a file N.effects in the folder LK_MOCK_ENV_EFFECTS. Their first
 * field is one of the letters below. */
#pragma once

#define LK_MOCK_ENV_MUTANT "LOCKSTEP_MOCK_MUTANT"
#define LK_MOCK_ENV_EFFECTS "LOCKSTEP_MOCK_EFFECTS"
#define LK_EFFECTS_EXTENSION "effects"

enum {
    LK_LINE_FUNCTION = 'f',    /* KEY NAME, before the first of its instructions */
    LK_LINE_INSTRUCTION = 'i', /* KEY OFFSET LINE FILE TEXT; LINE is the PTX's if FILE is empty */
    LK_LINE_CALL = 'c',        /* ID WORDS STACK; the id starts with its kind and a hyphen */
    /* WRITTEN CHANGED INSTRUCTIONS TO_HOST WHAT, with checksums of the bytes that some work wrote,
     * and of those among them that had held another value. */
    LK_LINE_WORK = 'w',
    LK_LINE_ALTERED = 'a', /* the order was carried out */
    LK_LINE_INVALID = 'x', /* WHY it could not be */
    LK_LINE_ENDLESS = 'e'  /* WHY the process was ended */
};

/* A process's work is its instructions, and so many for each launch or download. */
enum { LK_WORK_OF_A_CALL = 20000 };

/* The reason for which such a program is not judged by `lockstep mock`. */
#define LK_CONTROLS_THE_MOCK "the program controls the mock itself"
