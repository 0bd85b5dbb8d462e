/* A timing schema, with the sections that the options choose, as flat lists of columns and rules.
 */
#pragma once

#include <lockstep/json_input.h>
#include <lockstep/timing_check.h>

enum {
    LK_SCHEMA_MAX_COLUMNS = 1024,
    LK_SCHEMA_MAX_RULES = 4096,
    LK_SCHEMA_MAX_PARTS = 64,
    LK_SCHEMA_MAX_TOTALS = 64
};

/* What can be wrong with a file. Each kind is one check of the result. */
typedef enum {
    LK_RULE_FILE,
    LK_RULE_ROW_COUNT,
    LK_RULE_FULL_ROWS,
    LK_RULE_ID,
    LK_RULE_FINITE,
    LK_RULE_ORDERED,
    LK_RULE_NON_NEGATIVE,
    LK_RULE_SUM,
    LK_RULE_VALUE,
    LK_RULE_POSITIVE_INTEGER,
    LK_RULE_NO_OVERLAP,
    LK_RULE_MANIFEST,
    LK_RULE_KINDS
} lk_rule_kind;

typedef struct {
    lk_rule_kind kind;
    /* ORDERED: earlier, later. NO_OVERLAP: start, end. SUM: the total, then its parts. */
    uint16_t columns[1 + LK_SCHEMA_MAX_PARTS];
    size_t count;
    double rtol, atol;          /* `atol` is also the slack of ORDERED and NO_OVERLAP */
    const char *key;            /* MANIFEST */
    const struct json_t *value; /* VALUE and MANIFEST: a string, a number or a boolean */
} lk_rule;

typedef struct {
    const char *name;
    bool numeric;  /* must hold a finite number in every row */
    bool optional; /* if the file lacks it, its rules are left out */
} lk_schema_column;

typedef struct {
    lk_json_file file; /* owns the names and values */
    lk_schema_column columns[LK_SCHEMA_MAX_COLUMNS];
    lk_rule rules[LK_SCHEMA_MAX_RULES];
    struct {
        const char *label;
        size_t column;
    } totals[LK_SCHEMA_MAX_TOTALS];
    size_t column_count, rule_count, total_count;
    int64_t first_id;
    bool full_rows;
} lk_timing_schema;

/* Fills a zeroed schema. Release it with lk_timing_schema_free, after a failure too. */
lk_status lk_timing_schema_read(const lk_timing_check_options *options, lk_timing_schema *schema,
                                lk_error *err);
void lk_timing_schema_free(lk_timing_schema *schema);

/* Whether a rule's value is a placeholder such as "$events". */
bool lk_rule_value_is(const lk_rule *rule, const char *placeholder);

/* The text that a rule requires, with "$particle" filled in; NULL if it requires no text. */
const char *lk_rule_text(const lk_rule *rule, const lk_timing_check_options *options);
