/* Graphs as wholes: their life, their shape and their instantiation. */
#include "call.h"

ENTRY(CREATE, cudaGraphCreate, (cudaGraph_t * graph, unsigned flags), cuGraphCreate(graph, flags))
ENTRY(CREATE, cudaGraphClone, (cudaGraph_t * clone, cudaGraph_t graph), cuGraphClone(clone, graph))
ENTRY(CREATE, cudaGraphConditionalHandleCreate,
      (cudaGraphConditionalHandle * handle, cudaGraph_t graph, unsigned initial, unsigned flags),
      cuGraphConditionalHandleCreate((CUgraphConditionalHandle *)handle, graph, NULL, initial,
                                     flags))
ENTRY(RELEASE, cudaGraphDestroy, (cudaGraph_t graph), cuGraphDestroy(graph))
ENTRY(RELEASE, cudaGraphDestroyNode, (cudaGraphNode_t node), cuGraphDestroyNode(node))

ENTRY(QUERY, cudaGraphGetNodes, (cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count),
      cuGraphGetNodes(graph, nodes, count))
ENTRY(QUERY, cudaGraphGetRootNodes, (cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count),
      cuGraphGetRootNodes(graph, nodes, count))
ENTRY(QUERY, cudaGraphGetEdges,
      (cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to, cudaGraphEdgeData *edges,
       size_t *count),
      cuGraphGetEdges(graph, from, to, (CUgraphEdgeData *)edges, count))
ENTRY(QUERY, cudaGraphNodeGetType, (cudaGraphNode_t node, enum cudaGraphNodeType *type),
      cuGraphNodeGetType(node, (CUgraphNodeType *)type))
ENTRY(QUERY, cudaGraphNodeFindInClone,
      (cudaGraphNode_t * twin, cudaGraphNode_t node, cudaGraph_t clone),
      cuGraphNodeFindInClone(twin, node, clone))
ENTRY(QUERY, cudaGraphNodeGetDependencies,
      (cudaGraphNode_t node, cudaGraphNode_t *nodes, cudaGraphEdgeData *edges, size_t *count),
      cuGraphNodeGetDependencies(node, nodes, (CUgraphEdgeData *)edges, count))
ENTRY(QUERY, cudaGraphNodeGetDependentNodes,
      (cudaGraphNode_t node, cudaGraphNode_t *nodes, cudaGraphEdgeData *edges, size_t *count),
      cuGraphNodeGetDependentNodes(node, nodes, (CUgraphEdgeData *)edges, count))
ENTRY(QUERY, cudaGraphDebugDotPrint, (cudaGraph_t graph, const char *path, unsigned flags),
      cuGraphDebugDotPrint(graph, path, flags))
ENTRY(CREATE, cudaGraphAddDependencies,
      (cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to,
       const cudaGraphEdgeData *edges, size_t count),
      cuGraphAddDependencies(graph, from, to, (const CUgraphEdgeData *)edges, count))
ENTRY(RELEASE, cudaGraphRemoveDependencies,
      (cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to,
       const cudaGraphEdgeData *edges, size_t count),
      cuGraphRemoveDependencies(graph, from, to, (const CUgraphEdgeData *)edges, count))

ENTRY(CREATE, cudaGraphInstantiate,
      (cudaGraphExec_t * exec, cudaGraph_t graph, unsigned long long flags),
      cuGraphInstantiateWithFlags(exec, graph, flags))
ENTRY(CREATE, cudaGraphInstantiateWithFlags,
      (cudaGraphExec_t * exec, cudaGraph_t graph, unsigned long long flags),
      cuGraphInstantiateWithFlags(exec, graph, flags))
ENTRY(CREATE, cudaGraphExecUpdate,
      (cudaGraphExec_t exec, cudaGraph_t graph, cudaGraphExecUpdateResultInfo *result),
      cuGraphExecUpdate(exec, graph, (CUgraphExecUpdateResultInfo *)result))
ENTRY(RELEASE, cudaGraphExecDestroy, (cudaGraphExec_t exec), cuGraphExecDestroy(exec))
ENTRY(QUERY, cudaGraphExecGetFlags, (cudaGraphExec_t exec, unsigned long long *flags),
      cuGraphExecGetFlags(exec, (cuuint64_t *)flags))
ENTRY(QUERY, cudaGraphNodeSetEnabled, (cudaGraphExec_t exec, cudaGraphNode_t node, unsigned on),
      cuGraphNodeSetEnabled(exec, node, on))
ENTRY(QUERY, cudaGraphNodeGetEnabled, (cudaGraphExec_t exec, cudaGraphNode_t node, unsigned *on),
      cuGraphNodeGetEnabled(exec, node, on))
ENTRY(QUERY, cudaDeviceGraphMemTrim, (int device), cuDeviceGraphMemTrim(device))
