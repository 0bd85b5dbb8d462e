/* Resources of the program's whose life is tied to graphs. */
#include "call.h"

ENTRY(CREATE, cudaUserObjectCreate,
      (cudaUserObject_t * out, void *data, cudaHostFn_t destroy, unsigned references,
       unsigned flags),
      cuUserObjectCreate(out, data, destroy, references, flags))
ENTRY(QUERY, cudaUserObjectRetain, (cudaUserObject_t object, unsigned count),
      cuUserObjectRetain(object, count))
ENTRY(RELEASE, cudaUserObjectRelease, (cudaUserObject_t object, unsigned count),
      cuUserObjectRelease(object, count))
ENTRY(CREATE, cudaGraphRetainUserObject,
      (cudaGraph_t graph, cudaUserObject_t object, unsigned count, unsigned flags),
      cuGraphRetainUserObject(graph, object, count, flags))
ENTRY(RELEASE, cudaGraphReleaseUserObject,
      (cudaGraph_t graph, cudaUserObject_t object, unsigned count),
      cuGraphReleaseUserObject(graph, object, count))
