#include "timing_schema.h"

#include <ctype.h>
#include <float.h>
#include <jansson.h>
#include <string.h>

extern const unsigned char lk_simg4ox_schema[];

#define SECTION_KEYS                                                                               \
    "ordered, non_negative, positive_integers, sums, values, no_overlap, optional, full_rows, "    \
    "manifest"

static uint16_t column_named(lk_timing_schema *schema, lk_json at, const char *name, bool numeric)
{
    size_t index = 0;
    while (index < schema->column_count && strcmp(schema->columns[index].name, name) != 0)
        index++;
    if (!*name)
        lk_json_refuse(at, "expected the name of a column");
    if (index == LK_SCHEMA_MAX_COLUMNS) {
        lk_json_refuse(at, "a schema may name at most %d columns", LK_SCHEMA_MAX_COLUMNS);
        return 0;
    }
    if (index == schema->column_count)
        schema->columns[schema->column_count++] = (lk_schema_column){.name = name};
    schema->columns[index].numeric |= numeric;
    return (uint16_t)index;
}

static uint16_t column_at(lk_timing_schema *schema, lk_json at, bool numeric)
{
    return column_named(schema, at, lk_json_string(at, ""), numeric);
}

static void add_rule(lk_timing_schema *schema, lk_json at, lk_rule rule)
{
    if (schema->rule_count == LK_SCHEMA_MAX_RULES)
        lk_json_refuse(at, "a schema may hold at most %d rules", LK_SCHEMA_MAX_RULES);
    else
        schema->rules[schema->rule_count++] = rule;
}

static void read_column_list(lk_timing_schema *schema, lk_json list, lk_rule_kind kind)
{
    for (size_t i = 0, count = lk_json_length(list, 0, LK_SCHEMA_MAX_COLUMNS); i < count; i++) {
        const uint16_t column =
            column_at(schema, lk_json_item(list, i), kind == LK_RULE_NON_NEGATIVE);
        add_rule(schema, list, (lk_rule){kind, {column}, .count = 1});
    }
}

/* One rule for each two neighbours in the list. */
static void read_chain(lk_timing_schema *schema, lk_json list, double slack, lk_rule_kind kind)
{
    const size_t count =
        lk_json_length(list, 2, kind == LK_RULE_ORDERED ? LK_SCHEMA_MAX_COLUMNS : 2);
    for (size_t i = 1; i < count; i++) {
        const uint16_t first = column_at(schema, lk_json_item(list, i - 1), true);
        const uint16_t second = column_at(schema, lk_json_item(list, i), true);
        add_rule(schema, list, (lk_rule){kind, {first, second}, .count = 2, .atol = slack});
    }
}

/* Either one list of columns, or a list of {"columns": ..., "slack": ...}. */
static void read_chains(lk_timing_schema *schema, lk_json chains, lk_rule_kind kind)
{
    if (json_is_string(json_array_get(chains.value, 0))) {
        read_chain(schema, chains, 0, kind);
        return;
    }
    for (size_t i = 0, count = lk_json_length(chains, 0, LK_SCHEMA_MAX_RULES); i < count; i++) {
        const lk_json chain = lk_json_item(chains, i);
        lk_json_keys(chain, "columns, slack");
        read_chain(schema, lk_json_need(chain, "columns"),
                   lk_json_number(lk_json_get(chain, "slack"), 0, DBL_MAX, 0), kind);
    }
}

static void read_sums(lk_timing_schema *schema, lk_json sums)
{
    for (size_t i = 0, count = lk_json_length(sums, 0, LK_SCHEMA_MAX_RULES); i < count; i++) {
        const lk_json sum = lk_json_item(sums, i);
        lk_json_keys(sum, "total, parts, rtol, atol");
        lk_rule rule = {.kind = LK_RULE_SUM,
                        .rtol = lk_json_number(lk_json_get(sum, "rtol"), 0, 1, 1e-6),
                        .atol = lk_json_number(lk_json_get(sum, "atol"), 0, DBL_MAX, 1e-9)};
        rule.columns[0] = column_at(schema, lk_json_need(sum, "total"), true);
        const lk_json parts = lk_json_need(sum, "parts");
        rule.count = 1 + lk_json_length(parts, 1, LK_SCHEMA_MAX_PARTS);
        for (size_t k = 1; k < rule.count; k++)
            rule.columns[k] = column_at(schema, lk_json_item(parts, k - 1), true);
        add_rule(schema, sum, rule);
    }
}

/* The members of an object whose keys are the user's own. */
static json_t *members(lk_json object)
{
    if (object.value && !json_is_object(object.value))
        lk_json_refuse(object, "expected an object");
    return object.value;
}

static void read_values(lk_timing_schema *schema, lk_json values, lk_rule_kind kind,
                        bool has_particle)
{
    const char *key;
    json_t *value, *object = members(values);
    json_object_foreach (object, key, value) {
        lk_rule rule = {.kind = kind, .key = key, .value = value};
        const bool in_manifest = kind == LK_RULE_MANIFEST;
        if (!json_is_string(value) && !json_is_number(value) &&
            !(in_manifest && json_is_boolean(value)))
            lk_json_refuse(values, "%s: expected a string or a number", key);
        if (lk_rule_value_is(&rule, "$particle") && !has_particle)
            lk_json_refuse(values, "%s: \"$particle\" belongs in with_particle", key);
        if (lk_rule_value_is(&rule, "$events") && !in_manifest)
            lk_json_refuse(values, "%s: \"$events\" belongs in manifest", key);
        if (!in_manifest)
            rule.columns[rule.count++] = column_named(schema, values, key, json_is_number(value));
        add_rule(schema, values, rule);
    }
}

static void read_section(lk_timing_schema *schema, lk_json section, bool has_particle)
{
    read_chains(schema, lk_json_get(section, "ordered"), LK_RULE_ORDERED);
    read_column_list(schema, lk_json_get(section, "non_negative"), LK_RULE_NON_NEGATIVE);
    read_sums(schema, lk_json_get(section, "sums"));
    read_values(schema, lk_json_get(section, "values"), LK_RULE_VALUE, has_particle);
    read_column_list(schema, lk_json_get(section, "positive_integers"), LK_RULE_POSITIVE_INTEGER);
    read_chains(schema, lk_json_get(section, "no_overlap"), LK_RULE_NO_OVERLAP);
    read_values(schema, lk_json_get(section, "manifest"), LK_RULE_MANIFEST, has_particle);
    schema->full_rows = lk_json_boolean(lk_json_get(section, "full_rows"), schema->full_rows);
    const lk_json optional = lk_json_get(section, "optional");
    for (size_t i = 0, count = lk_json_length(optional, 0, LK_SCHEMA_MAX_COLUMNS); i < count; i++)
        schema->columns[column_at(schema, lk_json_item(optional, i), false)].optional = true;
}

static void read_switched_sections(lk_timing_schema *schema, lk_json root,
                                   const lk_timing_check_options *options)
{
    const struct {
        const char *key, *option;
        bool on;
    } sections[] = {{"with_particle", "--particle", options->particle && *options->particle},
                    {"with_require_photons", "--require-photons", options->require_photons},
                    {"with_strict", "--strict", options->strict}};
    for (size_t i = 0; i < LK_COUNT(sections); i++) {
        const lk_json section = lk_json_get(root, sections[i].key);
        lk_json_keys(section, SECTION_KEYS);
        if (sections[i].on && !section.value)
            lk_json_refuse(section, "missing, so %s would check nothing", sections[i].option);
        if (sections[i].on)
            read_section(schema, section, i == 0);
    }
}

static void read_totals(lk_timing_schema *schema, lk_json totals)
{
    const char *label;
    json_t *column, *object = members(totals);
    json_object_foreach (object, label, column) {
        if (schema->total_count == LK_SCHEMA_MAX_TOTALS) {
            lk_json_refuse(totals, "a schema may have at most %d totals", LK_SCHEMA_MAX_TOTALS);
            return;
        }
        /* The lines are made to be read by a shell. */
        bool plain = *label && !isdigit((unsigned char)*label);
        for (const char *at = label; *at; at++)
            plain &= isalnum((unsigned char)*at) || *at == '_';
        if (!plain)
            lk_json_refuse(totals, "\"%s\": a label is letters, digits and underscores", label);
        schema->totals[schema->total_count].label = label;
        schema->totals[schema->total_count++].column =
            column_at(schema, lk_json_get(totals, label), true);
    }
}

lk_status lk_timing_schema_read(const lk_timing_check_options *options, lk_timing_schema *schema,
                                lk_error *err)
{
    const lk_json root = options->schema ? lk_json_open(&schema->file, options->schema)
                                         : lk_json_parse(&schema->file, "the built-in schema",
                                                         (const char *)lk_simg4ox_schema);
    lk_json_keys(root, "schema_version, id, first_id, " SECTION_KEYS
                       ", totals, with_particle, with_require_photons, with_strict");
    lk_json_version(lk_json_get(root, "schema_version"), LK_TIMING_SCHEMA_VERSION);
    const lk_json id = lk_json_get(root, "id");
    if (id.value)
        add_rule(schema, id, (lk_rule){LK_RULE_ID, {column_at(schema, id, false)}, .count = 1});
    schema->first_id = lk_json_integer(lk_json_get(root, "first_id"), 0, INT64_C(1) << 53, 0);
    schema->full_rows = true;
    read_section(schema, root, false);
    read_switched_sections(schema, root, options);
    read_totals(schema, lk_json_get(root, "totals"));

    bool requires_column = false;
    for (size_t i = 0; i < schema->column_count; i++)
        requires_column |= !schema->columns[i].optional;
    if (!requires_column)
        lk_json_refuse(root, "it requires no column, so it would check nothing");
    if (err && schema->file.error.status != LK_OK)
        *err = schema->file.error;
    return schema->file.error.status;
}

void lk_timing_schema_free(lk_timing_schema *schema)
{
    (void)lk_json_close(&schema->file, NULL);
}

bool lk_rule_value_is(const lk_rule *rule, const char *placeholder)
{
    return json_is_string(rule->value) && strcmp(json_string_value(rule->value), placeholder) == 0;
}

const char *lk_rule_text(const lk_rule *rule, const lk_timing_check_options *options)
{
    return lk_rule_value_is(rule, "$particle") ? options->particle : json_string_value(rule->value);
}
