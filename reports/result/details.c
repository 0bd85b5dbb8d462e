/* The data of a check that only one gate has. */
#include "result/model.h"

lk_details *lk_result_details(lk_result *result)
{
    const json_t *checks = json_object_get(result->root, "checks");
    return (lk_details *)json_array_get(checks, json_array_size(checks) - 1);
}

lk_details *lk_details_group(lk_details *details, const char *key)
{
    (void)json_object_set_new((json_t *)details, key, json_object());
    return (lk_details *)json_object_get((json_t *)details, key);
}

lk_details *lk_details_append(lk_details *details, const char *key)
{
    if (!json_object_get((json_t *)details, key))
        (void)json_object_set_new((json_t *)details, key, json_array());
    json_t *group = json_object();
    return json_array_append_new(json_object_get((json_t *)details, key), group) == 0
               ? (lk_details *)group
               : NULL;
}

void lk_details_text(lk_details *details, const char *key, const char *text)
{
    if (*text)
        (void)json_object_set_new((json_t *)details, key, lk_result_string(text));
}

void lk_details_number(lk_details *details, const char *key, double value)
{
    (void)json_object_set_new((json_t *)details, key, lk_result_number(value));
}

void lk_details_integers(lk_details *details, const char *key, const uint64_t *values, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        (void)json_array_append_new(list, json_integer((json_int_t)values[i]));
    (void)json_object_set_new((json_t *)details, key, list);
}
