/* Modules, libraries and the linker. */
#include "recorder/calls/calls.h"

enum { ELF_HEADER_BYTES = 64 };

/* What the linker gives has no PTX, but what it was given had. */
typedef struct {
    void *cubin;
    size_t size;
    char *ptx;
} linked_code;

static LK_LIST(linked_code) linked;

static bool is_same_cubin(const linked_code *known, const char *image)
{
    return strncmp(image, known->cubin, 4) == 0 &&
           memcmp(image, known->cubin, ELF_HEADER_BYTES) == 0 &&
           memcmp(image, known->cubin, known->size) == 0;
}

static void load(lk_api_call *call)
{
    PARAMS(cuModuleLoadData);
    const void *image = p->image;
    for (size_t i = 0; i < linked.count && image == p->image; i++)
        if (is_same_cubin(&linked.items[i], image))
            image = linked.items[i].ptx;
    lk_gpu_image_drop(*p->module);
    lk_gpu_image_read(lk_gpu_image_of(*p->module), image, LK_IMAGE_SIZE_UNKNOWN);
}

static void load_file(lk_api_call *call)
{
    PARAMS(cuModuleLoad);
    lk_gpu_image_drop(*p->module);
    lk_gpu_image_read_file(lk_gpu_image_of(*p->module), p->fname);
}

static void unload(lk_api_call *call)
{
    PARAMS(cuModuleUnload);
    lk_gpu_image_drop(p->hmod);
}

static void link_data(lk_api_call *call)
{
    PARAMS(cuLinkAddData_v2);
    lk_gpu_image_read(lk_gpu_image_of(p->state), p->data, p->size);
}

static void link_file(lk_api_call *call)
{
    PARAMS(cuLinkAddFile_v2);
    lk_gpu_image_read_file(lk_gpu_image_of(p->state), p->path);
}

static void finish_link(lk_api_call *call)
{
    PARAMS(cuLinkComplete);
    const lk_text *ptx = &lk_gpu_image_of(p->state)->code.ptx;
    if (ptx->length && p->cubinOut && p->sizeOut && *p->sizeOut >= ELF_HEADER_BYTES)
        LK_PUSH(linked, (linked_code){lk_duplicate(*p->cubinOut, *p->sizeOut), *p->sizeOut,
                                      lk_duplicate(ptx->data, ptx->length + 1)});
}

static void find_module(lk_api_call *call)
{
    PARAMS(cuLibraryGetModule);
    lk_gpu_module_adopt(*p->pMod, p->library);
}

static void find_function(lk_api_call *call)
{
    PARAMS(cuKernelGetFunction);
    CUmodule module = NULL;
    CUlibrary library = NULL;
    if (cuFuncGetModule(&module, *p->pFunc) == CUDA_SUCCESS &&
        cuKernelGetLibrary(&library, p->kernel) == CUDA_SUCCESS)
        lk_gpu_module_adopt(module, library);
}

/* The program need not have asked for the size. */
#define FIND_VARIABLE(handler, function, owner, is_managed)                                        \
    static void handler(lk_api_call *call)                                                         \
    {                                                                                              \
        const function##_params *p = call->params;                                                 \
        CUdeviceptr address = 0;                                                                   \
        size_t size = 0;                                                                           \
        if (function(&address, &size, p->owner, p->name) == CUDA_SUCCESS)                          \
            lk_gpu_variable(address, size, p->name, is_managed);                                   \
    }
FIND_VARIABLE(find_in_module, cuModuleGetGlobal_v2, hmod, false)
FIND_VARIABLE(find_in_library, cuLibraryGetGlobal, library, false)
FIND_VARIABLE(find_managed, cuLibraryGetManaged, library, true)

const lk_call_handler lk_code_calls[] = {{"cuModuleLoadData", .after = load},
                                         {"cuModuleLoadDataEx", .after = load},
                                         {"cuModuleLoadFatBinary", .after = load},
                                         {"cuLibraryLoadData", .after = load},
                                         {"cuModuleLoad", .after = load_file},
                                         {"cuLibraryLoadFromFile", .after = load_file},
                                         {"cuModuleUnload", .after = unload},
                                         {"cuLibraryUnload", .after = unload},
                                         {"cuLinkDestroy", .after = unload},
                                         {"cuLinkAddData", .after = link_data},
                                         {"cuLinkAddFile", .after = link_file},
                                         {"cuLinkComplete", .after = finish_link},
                                         {"cuLibraryGetModule", .after = find_module},
                                         {"cuKernelGetFunction", .after = find_function},
                                         {"cuModuleGetGlobal", .after = find_in_module},
                                         {"cuLibraryGetGlobal", .after = find_in_library},
                                         {"cuLibraryGetManaged", .after = find_managed},
                                         {.name = "cuModuleGetFunction"},
                                         {.name = "cuLibraryGetKernel"},
                                         {0}};
