/* cuBLASLt, which programs link along with cuBLAS. Each of its functions is exit 3. */
#include "libraries/common/entry.h"

static const lk_status_name statuses[] = {{15, "CUBLAS_STATUS_NOT_SUPPORTED", ""}, {0, NULL, ""}};

const lk_library lk_this_library = {.title = "cuBLASLt", .refused = 15, .statuses = statuses};
