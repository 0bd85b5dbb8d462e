#include "driver/work/graph_update.h"

#include "driver/work/job.h"

static void pair_with(size_t *partners, const lk_node *now, const lk_node *was)
{
    if (!partners[was->index] && now->before.count == was->before.count)
        partners[was->index] = now->index + 1;
}

/* Last nodes pair in their order, and the rest by the order of each node's dependencies. */
static void align(lk_graph_object *update, const lk_graph_object *old)
{
    const size_t count = old->nodes.count;
    size_t *partners = lk_zeroed(count * sizeof *partners); /* from 1 */
    bool *followed = lk_zeroed(2 * count);
    lk_node **sorted = (lk_node **)lk_zeroed(count * sizeof *sorted);
    for (size_t i = 0; i < 2 * count; i++) {
        const lk_node *node = (i < count ? old : update)->nodes.items[i % count];
        for (size_t edge = 0; edge < node->before.count; edge++)
            followed[i - i % count + node->before.items[edge]->index] = true;
    }
    for (size_t was = 0, now = 0; was < count; was++) {
        while (now < count && followed[count + now])
            now++;
        if (!followed[was] && now < count)
            pair_with(partners, update->nodes.items[now++], old->nodes.items[was]);
    }
    size_t paired = 0;
    memset(followed, 0, count); /* now: the nodes of `update` that are taken */
    for (; paired < count; paired++) {
        const size_t was = count - 1 - paired;
        if (!partners[was] || followed[partners[was] - 1])
            break;
        lk_node *now = sorted[was] = update->nodes.items[partners[was] - 1];
        followed[now->index] = true;
        for (size_t edge = 0; edge < now->before.count; edge++)
            pair_with(partners, now->before.items[edge], old->nodes.items[was]->before.items[edge]);
    }
    for (size_t i = 0; paired == count && i < count; i++) {
        update->nodes.items[i] = sorted[i];
        sorted[i]->index = i;
    }
    free((void *)sorted);
    free(followed);
    free(partners);
}

CUgraphExecUpdateResult lk_graph_compare(const lk_graph_object *old, lk_graph_object *new,
                                         CUgraphNode *culprit)
{
    if (old->nodes.count != new->nodes.count)
        return CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
    align(new, old);
    for (size_t i = 0; i < new->nodes.count; i++) {
        const lk_node *was = old->nodes.items[i];
        const lk_node *now = new->nodes.items[i];
        *culprit = now->original;
        bool same_edges = was->before.count == now->before.count;
        for (size_t edge = 0; same_edges && edge < now->before.count; edge++)
            same_edges = was->before.items[edge]->index == now->before.items[edge]->index;
        if (!same_edges)
            return CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
        if (was->work.type != now->work.type)
            return CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
        if (!lk_transfer_may_change(&was->work, &now->work))
            return CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED;
        if (now->work.type == CU_GRAPH_NODE_TYPE_KERNEL &&
            was->work.launch.cooperative != now->work.launch.cooperative)
            return CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED;
        const CUgraphExecUpdateResult below =
            now->child ? lk_graph_compare(was->child, now->child, culprit)
                       : CU_GRAPH_EXEC_UPDATE_SUCCESS;
        if (below != CU_GRAPH_EXEC_UPDATE_SUCCESS)
            return below;
    }
    *culprit = NULL;
    return CU_GRAPH_EXEC_UPDATE_SUCCESS;
}
