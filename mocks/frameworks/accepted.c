/* Libraries are mostly built without line information, and have the user's functions inlined into
 * them. So a rule names no source line, but memory that the library never hands to the user. */
#include "frameworks/accepted.h"

#include <stdlib.h>
#include <string.h>

/* Whether the finding's kernel is Kokkos's driver of this pattern, such as "ParallelScan". */
static bool runs_kokkos(const char *message, const char *pattern)
{
    static const char scope[] = "Kokkos::Impl::";
    const char *title = strstr(message, "kernel ");
    const char *launcher = title ? strstr(title, "cuda_parallel_launch_") : NULL;
    const char *argument = title ? strchr(title, '<') : NULL;
    if (!launcher || !argument || argument < launcher)
        return false;
    argument++;
    if (strncmp(argument, scope, sizeof scope - 1) == 0)
        argument += sizeof scope - 1;
    return strncmp(argument, pattern, strlen(pattern)) == 0;
}

/* The offset of a finding in dynamic shared memory, or -1 if it is elsewhere. */
static long dynamic_shared_offset(const char *message)
{
    static const char before[] = " at offset ";
    static const char after[] = " of dynamic shared memory";
    const char *at = strstr(message, before);
    char *end = NULL;
    const long offset = at ? strtol(at + sizeof before - 1, &end, 10) : -1;
    return at && strncmp(end, after, sizeof after - 1) == 0 ? offset : -1;
}

/* In the last step of a block's reduction, lanes with no part in it copy the first slot while lane
 * 0 joins into it, and nothing uses their copies. A slot has at most 16 bytes on that path, and a
 * team's scratch memory lies behind three slots or more. */
static bool is_kokkos_reduction(const char *message)
{
    const long offset = dynamic_shared_offset(message);
    return runs_kokkos(message, "ParallelReduce") && offset >= 0 && offset < 16;
}

/* A block's scan has thread 0 clear a slot that the other lanes of its warp then fill with the
 * carry. The warp has just left a barrier and runs as one, so the carry stays. A scan has no teams,
 * and so no scratch memory. */
static bool is_kokkos_scan(const char *message)
{
    return runs_kokkos(message, "ParallelScan") && dynamic_shared_offset(message) >= 0;
}

bool lk_framework_accepts(lk_finding_kind kind, const char *message)
{
    return kind == LK_FINDING_SHARED_RACE &&
           (is_kokkos_reduction(message) || is_kokkos_scan(message));
}
