#include "ptx/semantics/vector.h"

#include <internal/list.h>

static unsigned direction(unsigned rounding)
{
    return rounding == ROUND_DEFAULT ? ROUND_NEAREST : rounding;
}

static bool serves(const lk_vector_version *version, const lk_op *op)
{
    const bool has_types = version->type
                               ? op->type == version->type && op->source_type == version->source
                               : op->type == version->source || version->also >> op->type & 1;
    return op->scalar == version->scalar && has_types && op->mode == version->mode &&
           (!version->compare || op->compare == version->compare) && op->space == version->space &&
           direction(op->rounding) == direction(version->rounding) &&
           (op->flags & ~version->ignored) == version->flags;
}

static lk_vector_function *find_in(const lk_vector_version *const *list, const lk_op *op)
{
    while (*list && !serves(*list, op))
        list++;
    return *list ? (*list)->vector : NULL;
}

lk_vector_function *lk_vector_for(const lk_op *op)
{
    static const lk_vector_version *const *const lists[] = {lk_integer_versions, lk_bit_versions,
                                                            lk_float_versions, lk_compare_versions,
                                                            lk_convert_versions};
    lk_vector_function *found = NULL;
    for (size_t list = 0; op->scalar && !found && list < LK_COUNT(lists); list++)
        found = find_in(lists[list], op);
    return found;
}

lk_vector_function *lk_loose_vector_for(const lk_op *op)
{
    return op->kind == OP_VECTOR ? find_in(lk_loose_versions, op) : NULL;
}
