/* The current pool of a place, and the attributes of ranges and of kernel nodes. */
#include "call.h"

ENTRY(QUERY, cudaMemGetDefaultMemPool,
      (cudaMemPool_t * pool, struct cudaMemLocation *place, enum cudaMemAllocationType type),
      cuMemGetDefaultMemPool(pool, (CUmemLocation *)place, (CUmemAllocationType)type))
ENTRY(QUERY, cudaMemGetMemPool,
      (cudaMemPool_t * pool, struct cudaMemLocation *place, enum cudaMemAllocationType type),
      cuMemGetMemPool(pool, (CUmemLocation *)place, (CUmemAllocationType)type))
ENTRY(QUERY, cudaMemSetMemPool,
      (struct cudaMemLocation * place, enum cudaMemAllocationType type, cudaMemPool_t pool),
      cuMemSetMemPool((CUmemLocation *)place, (CUmemAllocationType)type, pool))

ENTRY(QUERY, cudaMemRangeGetAttributes,
      (void **values, size_t *sizes, enum cudaMemRangeAttribute *ids, size_t count,
       const void *pointer, size_t bytes),
      cuMemRangeGetAttributes(values, sizes, (CUmem_range_attribute *)ids, count,
                              address_of(pointer), bytes))

ENTRY(QUERY, cudaGraphKernelNodeGetAttribute,
      (cudaGraphNode_t node, cudaKernelNodeAttrID id, cudaKernelNodeAttrValue *value),
      cuGraphKernelNodeGetAttribute(node, (CUkernelNodeAttrID)id, (CUkernelNodeAttrValue *)value))
ENTRY(QUERY, cudaGraphKernelNodeSetAttribute,
      (cudaGraphNode_t node, cudaKernelNodeAttrID id, const cudaKernelNodeAttrValue *value),
      cuGraphKernelNodeSetAttribute(node, (CUkernelNodeAttrID)id,
                                    (const CUkernelNodeAttrValue *)value))
ENTRY(QUERY, cudaGraphKernelNodeCopyAttributes, (cudaGraphNode_t to, cudaGraphNode_t from),
      cuGraphKernelNodeCopyAttributes(to, from))
