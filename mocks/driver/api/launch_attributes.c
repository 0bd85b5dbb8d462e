#include "driver/api/launch_attributes.h"

#include "driver/api/enter.h"
#include "driver/state/graph.h"
#include "driver/work/job.h"

CUresult lk_launch_take_attribute(lk_launch *launch, CUlaunchAttributeID id,
                                  const CUlaunchAttributeValue *value)
{
    switch (id) {
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
        launch->cooperative = value->cooperative;
        return CUDA_SUCCESS;
    case CU_LAUNCH_ATTRIBUTE_PRIORITY:
        launch->priority = value->priority;
        return CUDA_SUCCESS;
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
        if (value->clusterDim.x * value->clusterDim.y * value->clusterDim.z > 1)
            return lk_refuse_unsupported("thread block clusters");
        return CUDA_SUCCESS;
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION:
        launch->starts_early = value->programmaticStreamSerializationAllowed;
        return CUDA_SUCCESS;
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT:
    case CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT:
    case CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE:
        return lk_refuse_unsupported("launch events or nodes that the device updates");
    default:
        LK_VALID(id < CU_LAUNCH_ATTRIBUTE_MAX);
        return CUDA_SUCCESS;
    }
}

static CUresult find_launch(CUgraphNode handle, lk_launch **out)
{
    lk_node *node = NULL;
    LK_CHECK(lk_node_find(handle, &node));
    LK_VALID(node->work.type == CU_GRAPH_NODE_TYPE_KERNEL);
    *out = &node->work.launch;
    return CUDA_SUCCESS;
}

/* A node that becomes cooperative must fit the device, as such a launch must. */
static CUresult check_fit(CUgraphNode node, const lk_launch *launch)
{
    CUDA_KERNEL_NODE_PARAMS params;
    lk_work unused;
    if (!launch->cooperative)
        return CUDA_SUCCESS;
    LK_CHECK(cuGraphKernelNodeGetParams_v2(node, &params));
    return lk_launch_describe(NULL, &params, true, NULL, &unused);
}

CUresult cuGraphKernelNodeSetAttribute(CUgraphNode node, CUkernelNodeAttrID id,
                                       const CUkernelNodeAttrValue *value)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_launch *launch = NULL;
    LK_CHECK(find_launch(node, &launch));
    LK_VALID(value && id != CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
    lk_launch changed = *launch;
    LK_CHECK(lk_launch_take_attribute(&changed, id, value));
    LK_CHECK(check_fit(node, &changed));
    *launch = changed;
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetAttribute(CUgraphNode node, CUkernelNodeAttrID id,
                                       CUkernelNodeAttrValue *value)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_launch *launch = NULL;
    LK_CHECK(find_launch(node, &launch));
    LK_VALID(value);
    if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
        value->cooperative = launch->cooperative;
    else if (id == CU_LAUNCH_ATTRIBUTE_PRIORITY)
        value->priority = launch->priority;
    else
        return lk_refuse_unsupported("an attribute other than the priority and cooperation");
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeCopyAttributes(CUgraphNode to, CUgraphNode from)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    static const CUkernelNodeAttrID kept[] = {CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                              CU_LAUNCH_ATTRIBUTE_PRIORITY};
    for (size_t i = 0; i < LK_COUNT(kept); i++) {
        CUkernelNodeAttrValue value = {0};
        LK_CHECK(cuGraphKernelNodeGetAttribute(from, kept[i], &value));
        LK_CHECK(cuGraphKernelNodeSetAttribute(to, kept[i], &value));
    }
    return CUDA_SUCCESS;
}
