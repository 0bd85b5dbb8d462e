#include <lockstep/host.h>

#include <unistd.h>

lk_status lk_require_host_memory(double bytes, const char *what, lk_error *err)
{
    const double present = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if (present > 0 && bytes > present)
        return lk_fail(err, LK_ERR_MEMORY,
                       "%s needs at least %.1f GiB of host memory, and this machine has %.1f GiB",
                       what, bytes * 0x1p-30, present * 0x1p-30);
    return LK_OK;
}
