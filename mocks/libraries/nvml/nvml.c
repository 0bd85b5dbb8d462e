/* The queries of NVML that MPI libraries and benchmarks make, answered from the driver's devices.
 * The mock has no sensors and no NVLink, which NVML's callers know as "not supported". */
#include "libraries/common/settings.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { UNINITIALIZED = 1, NOT_SUPPORTED = 3, NOT_FOUND = 6, INSUFFICIENT_SIZE = 7 };
enum { FIRST_DEVICE = 0x4e000000, TEXT_BYTES = 96 };

typedef struct {
    char short_bus_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char bus_id[32];
} pci_info;

typedef struct {
    unsigned field, scope;
    long long time, latency;
    int type, status;
    uint64_t value;
} field_value;

struct lk_request {
    LK_REQUEST_FIELDS;
    uintptr_t device, peer;
    const char *text;
    void *second;
    int size;
    CUdevice ordinal;
};

static const lk_status_name statuses[] = {
    {0, "NVML_SUCCESS", "Success"},
    {UNINITIALIZED, "NVML_ERROR_UNINITIALIZED", "Uninitialized"},
    {2, "NVML_ERROR_INVALID_ARGUMENT", "Invalid Argument"},
    {NOT_SUPPORTED, "NVML_ERROR_NOT_SUPPORTED", "Not Supported"},
    {NOT_FOUND, "NVML_ERROR_NOT_FOUND", "Not Found"},
    {INSUFFICIENT_SIZE, "NVML_ERROR_INSUFFICIENT_SIZE", "Insufficient Size"},
    {0, NULL, "Unknown Error"}};

const lk_library lk_this_library = {.title = "NVML",
                                    .bad_value = 2,
                                    .no_memory = 20,
                                    .failed = 999,
                                    .refused = NOT_SUPPORTED,
                                    .statuses = statuses};

static unsigned users;

static int start(lk_request *request)
{
    (void)request;
    users++;
    return 0;
}

static int stop(lk_request *request)
{
    (void)request;
    if (!users)
        return UNINITIALIZED;
    users--;
    return 0;
}

static int device_count(void)
{
    int count = 0;
    return cuDeviceGetCount(&count) == CUDA_SUCCESS ? count : 0;
}

static int attribute(const lk_request *request, CUdevice_attribute which)
{
    int value = 0;
    return cuDeviceGetAttribute(&value, which, request->ordinal) == CUDA_SUCCESS ? value : 0;
}

typedef struct {
    int (*answer)(lk_request *request);
} query;

static int ask(lk_request *request)
{
    if (!users)
        return UNINITIALIZED;
    const uintptr_t count = (uintptr_t)device_count();
    LK_DEMAND(!LK_TAKES(request, device) || request->device - FIRST_DEVICE < count, "no device");
    LK_DEMAND(!LK_TAKES(request, peer) || request->peer - FIRST_DEVICE < count, "no peer");
    LK_DEMAND((request->out || !LK_TAKES(request, out)) &&
                  (request->second || !LK_TAKES(request, second)) &&
                  (request->text || !LK_TAKES(request, text)),
              "an argument is NULL");
    request->ordinal = (CUdevice)(request->device - FIRST_DEVICE);
    return ((const query *)request->entry->data)->answer(request);
}

static int give(const lk_request *request, int value)
{
    *(int *)request->out = value;
    return 0;
}

static int give_text(const lk_request *request, const char *text)
{
    if (strlen(text) >= (unsigned)request->size)
        return INSUFFICIENT_SIZE;
    memcpy(request->out, text, strlen(text) + 1);
    return 0;
}

static int absent(lk_request *request)
{
    (void)request;
    return NOT_SUPPORTED;
}

static int constant(lk_request *request)
{
    return give(request, request->entry->variant);
}

static int count(lk_request *request)
{
    return give(request, device_count());
}

static int cuda_version(lk_request *request)
{
    return lk_driver_outcome(cuDriverGetVersion(request->out));
}

static int driver_version(lk_request *request)
{
    return give_text(request, request->entry->variant ? "13.580.00" : "580.00");
}

static int by_index(lk_request *request)
{
    LK_DEMAND(request->setting >= 0 && request->setting < device_count(), "no such device");
    *(uintptr_t *)request->out = FIRST_DEVICE + (uintptr_t)request->setting;
    return 0;
}

static int by_bus_id(lk_request *request)
{
    return cuDeviceGetByPCIBusId(&request->setting, request->text) ? NOT_FOUND : by_index(request);
}

static void write_uuid(CUdevice device, char text[TEXT_BYTES])
{
    CUuuid uuid = {0};
    (void)cuDeviceGetUuid_v2(&uuid, device);
    text = stpcpy(text, "GPU");
    for (unsigned i = 0; i < sizeof uuid.bytes; i++)
        text += snprintf(text, 4, i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-%02x" : "%02x",
                         (unsigned char)uuid.bytes[i]);
}

static int by_uuid(lk_request *request)
{
    for (request->setting = 0; request->setting < device_count(); request->setting++) {
        char text[TEXT_BYTES];
        write_uuid(request->setting, text);
        if (strcasecmp(text, request->text) == 0)
            return by_index(request);
    }
    return NOT_FOUND;
}

static int uuid(lk_request *request)
{
    char text[TEXT_BYTES];
    write_uuid(request->ordinal, text);
    return give_text(request, text);
}

static int name(lk_request *request)
{
    char text[TEXT_BYTES];
    LK_DRIVER(cuDeviceGetName(text, sizeof text, request->ordinal));
    return give_text(request, text);
}

static int ordinal(lk_request *request)
{
    return give(request, request->ordinal);
}

static int pci(lk_request *request)
{
    const unsigned bus = (unsigned)attribute(request, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID);
    pci_info info = {.bus = bus, .device_id = 0x10de};
    (void)snprintf(info.short_bus_id, sizeof info.short_bus_id, "0000:%02X:00.0", bus & 0xff);
    (void)snprintf(info.bus_id, sizeof info.bus_id, "0000%s", info.short_bus_id);
    memcpy(request->out, &info, sizeof info);
    return 0;
}

static int capability(lk_request *request)
{
    *(int *)request->second = attribute(request, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    return give(request, attribute(request, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR));
}

static int memory(lk_request *request)
{
    size_t total = 0, available = 0;
    CUdevice current = -1;
    LK_DRIVER(cuDeviceTotalMem(&total, request->ordinal));
    if (cuCtxGetDevice(&current) || current != request->ordinal || cuMemGetInfo(&available, &total))
        available = total;
    uint64_t *out = request->out;
    if (request->entry->variant) /* a version comes first, and the reserved bytes after the total */
        memcpy(out + 1, (uint64_t[]){total, 0, available, total - available}, 4 * sizeof *out);
    else
        memcpy(out, (uint64_t[]){total, available, total - available}, 3 * sizeof *out);
    return 0;
}

static int megahertz(lk_request *request)
{
    enum { MEMORY_CLOCK = 2, CLOCKS = 4 };
    LK_DEMAND(request->setting >= 0 && request->setting < CLOCKS, "no such clock");
    return give(request, attribute(request, request->setting == MEMORY_CLOCK
                                                ? CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE
                                                : CU_DEVICE_ATTRIBUTE_CLOCK_RATE) /
                             1000);
}

static int from_attribute(lk_request *request)
{
    return give(request, attribute(request, (CUdevice_attribute)request->entry->variant));
}

static int fields(lk_request *request)
{
    for (int i = 0; i < request->size; i++)
        ((field_value *)request->out)[i].status = NOT_SUPPORTED;
    return 0;
}

#define ASK(function, answer, value, ...)                                                          \
    LK_ENTRY_WITH(nvml##function, QUERY, ask, LK_ARGUMENTS(__VA_ARGS__), &(const query){answer},   \
                  value)
#define ABSENT(function) ASK(function, absent, 0, device)

LK_ENTRY(nvmlInit, QUERY, start, end)
LK_ENTRY(nvmlInit_v2, QUERY, start, end)
LK_ENTRY(nvmlInitWithFlags, QUERY, start, end)
LK_ENTRY(nvmlShutdown, QUERY, stop, end)
ASK(SystemGetDriverVersion, driver_version, false, out, size)
ASK(SystemGetNVMLVersion, driver_version, true, out, size)
ASK(SystemGetCudaDriverVersion, cuda_version, 0, out)
ASK(SystemGetCudaDriverVersion_v2, cuda_version, 0, out)
ASK(DeviceGetCount, count, 0, out)
ASK(DeviceGetCount_v2, count, 0, out)
ASK(DeviceGetHandleByIndex, by_index, 0, setting, out)
ASK(DeviceGetHandleByIndex_v2, by_index, 0, setting, out)
ASK(DeviceGetHandleByPciBusId, by_bus_id, 0, text, out)
ASK(DeviceGetHandleByPciBusId_v2, by_bus_id, 0, text, out)
ASK(DeviceGetHandleByUUID, by_uuid, 0, text, out)
ASK(DeviceGetName, name, 0, device, out, size)
ASK(DeviceGetUUID, uuid, 0, device, out, size)
ASK(DeviceGetIndex, ordinal, 0, device, out)
ASK(DeviceGetMinorNumber, ordinal, 0, device, out)
ASK(DeviceGetPciInfo_v3, pci, 0, device, out)
ASK(DeviceGetCudaComputeCapability, capability, 0, device, out, second)
ASK(DeviceGetMemoryInfo, memory, false, device, out)
ASK(DeviceGetMemoryInfo_v2, memory, true, device, out)
ASK(DeviceGetClockInfo, megahertz, 0, device, setting, out)
ASK(DeviceGetMaxClockInfo, megahertz, 0, device, setting, out)
ASK(DeviceGetApplicationsClock, megahertz, 0, device, setting, out)
ASK(DeviceGetDefaultApplicationsClock, megahertz, 0, device, setting, out)
ASK(DeviceGetClock, megahertz, 0, device, setting, _, out)
ASK(DeviceGetMemoryBusWidth, from_attribute, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, device,
    out)
ASK(DeviceGetComputeMode, constant, 0, device, out)
ASK(DeviceGetPersistenceMode, constant, 1, device, out)
ASK(DeviceGetPerformanceState, constant, 0, device, out)
ASK(DeviceGetMaxPcieLinkGeneration, constant, 5, device, out)
ASK(DeviceGetCurrPcieLinkGeneration, constant, 5, device, out)
ASK(DeviceGetMaxPcieLinkWidth, constant, 16, device, out)
ASK(DeviceGetCurrPcieLinkWidth, constant, 16, device, out)
ASK(DeviceIsMigDeviceHandle, constant, 0, device, out)
ASK(DeviceGetP2PStatus, constant, 0, device, peer, _, out)
ASK(DeviceGetTopologyCommonAncestor, constant, 10, device, peer, out) /* one switch */
ASK(DeviceGetComputeRunningProcesses_v3, constant, 0, device, out)
ASK(DeviceGetFieldValues, fields, 0, device, size, out)
ABSENT(DeviceGetTemperature)
ABSENT(DeviceGetFanSpeed)
ABSENT(DeviceGetPowerUsage)
ABSENT(DeviceGetPowerManagementLimit)
ABSENT(DeviceGetEnforcedPowerLimit)
ABSENT(DeviceGetTotalEnergyConsumption)
ABSENT(DeviceGetUtilizationRates)
ABSENT(DeviceGetCurrentClocksThrottleReasons)
ABSENT(DeviceGetCurrentClocksEventReasons)
ABSENT(DeviceGetEccMode)
ABSENT(DeviceGetMigMode)
ABSENT(DeviceGetSerial)
ABSENT(DeviceGetCpuAffinity)
ABSENT(DeviceGetCpuAffinityWithinScope)
ABSENT(DeviceGetMemoryAffinity)
ABSENT(DeviceGetNumaNodeId)
ABSENT(DeviceSetCpuAffinity)
ABSENT(DeviceGetNvLinkState)
ABSENT(DeviceGetNvLinkVersion)
ABSENT(DeviceGetNvLinkCapability)
ABSENT(DeviceGetNvLinkRemotePciInfo_v2)
ABSENT(DeviceGetNvLinkRemoteDeviceType)
ABSENT(DeviceGetGpuFabricInfo)
ABSENT(DeviceGetGpuFabricInfoV)

LK_EXPORT const char *nvmlErrorString(int status)
{
    return lk_status_describe(&lk_this_library, status)->text;
}
