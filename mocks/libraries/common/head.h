/* A request as the code that all stand-ins share sees it. */
#pragma once

#include "libraries/common/entry.h"

struct lk_request {
    LK_REQUEST_FIELDS;
};
