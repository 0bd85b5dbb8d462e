/* The memory that a device holds for the allocation nodes of graphs. */
#include "call.h"

ENTRY(QUERY, cudaDeviceGetGraphMemAttribute,
      (int device, enum cudaGraphMemAttributeType attribute, void *value),
      cuDeviceGetGraphMemAttribute(device, (CUgraphMem_attribute)attribute, value))
