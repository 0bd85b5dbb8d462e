/* User objects: resources of the program's whose life is tied to graphs. */
#include "driver/api/enter.h"
#include "driver/state/graph.h"

#include <limits.h>

CUresult cuUserObjectCreate(CUuserObject *out, void *data, CUhostFn destroy, unsigned references,
                            unsigned flags)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_INIT);
    LK_VALID(out && destroy && references > 0 && references <= INT_MAX &&
             flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    lk_user_object *made = lk_object_create(LK_USER_OBJECT, sizeof *made, NULL, NULL);
    made->destroy = destroy;
    made->data = data;
    made->references = made->own_references = references;
    lk_object_entrust(&made->object);
    *out = made->object.handle;
    return CUDA_SUCCESS;
}

static CUresult find(CUuserObject handle, unsigned count, lk_user_object **out)
{
    *out = lk_object_find(handle, LK_USER_OBJECT);
    LK_VALID(*out && count > 0 && count <= INT_MAX);
    return CUDA_SUCCESS;
}

static CUresult give_up(lk_user_object *found, unsigned count)
{
    LK_VALID(count <= found->own_references);
    found->own_references -= count;
    if (found->own_references == 0)
        lk_object_owe(&found->object, false);
    return CUDA_SUCCESS;
}

CUresult cuUserObjectRetain(CUuserObject handle, unsigned count)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_user_object *found = NULL;
    LK_CHECK(find(handle, count, &found));
    found->references += count;
    found->own_references += count;
    return CUDA_SUCCESS;
}

CUresult cuUserObjectRelease(CUuserObject handle, unsigned count)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_INIT);
    lk_user_object *found = NULL;
    LK_CHECK(find(handle, count, &found));
    LK_CHECK(give_up(found, count));
    lk_user_object_release(found, count);
    return CUDA_SUCCESS;
}

CUresult cuGraphRetainUserObject(CUgraph graph_handle, CUuserObject handle, unsigned count,
                                 unsigned flags)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_INIT);
    lk_graph_object *graph = NULL;
    lk_user_object *found = NULL;
    LK_CHECK(lk_graph_find(graph_handle, LK_GRAPH, &graph));
    LK_CHECK(find(handle, count, &found));
    LK_VALID(flags <= CU_GRAPH_USER_OBJECT_MOVE);
    if (flags == CU_GRAPH_USER_OBJECT_MOVE)
        LK_CHECK(give_up(found, count));
    else
        found->references += count;
    while (count-- > 0)
        LK_PUSH(graph->user_objects, found);
    return CUDA_SUCCESS;
}

CUresult cuGraphReleaseUserObject(CUgraph graph_handle, CUuserObject handle, unsigned count)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_INIT);
    lk_graph_object *graph = NULL;
    lk_user_object *found = NULL;
    LK_CHECK(lk_graph_find(graph_handle, LK_GRAPH, &graph));
    LK_CHECK(find(handle, count, &found));
    unsigned released = 0;
    for (size_t i = graph->user_objects.count; i-- > 0 && released < count;)
        if (graph->user_objects.items[i] == found) {
            LK_REMOVE(graph->user_objects, i);
            released++;
        }
    lk_user_object_release(found, released);
    return CUDA_SUCCESS;
}
