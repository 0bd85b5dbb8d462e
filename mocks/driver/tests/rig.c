#include "rig.h"

#include <unistd.h>

#define WORD_KERNEL(name, body)                                                                    \
    ".visible .entry " name "(.param .u64 words, .param .u32 value) {\n"                           \
    "  .reg .b32 %r<4>; .reg .b64 %rd<3>;\n"                                                       \
    "  ld.param.u64 %rd0, [words]; ld.param.u32 %r0, [value]; mov.u32 %r1, %tid.x;\n"              \
    "  mul.wide.u32 %rd1, %r1, 4; add.s64 %rd2, %rd0, %rd1;\n  " body " ret;\n}\n"

/* clang-format off */
static const char ptx[] =
    ".version 7.0\n.target sm_75\n.address_size 64\n"
    ".file 1 \"words.cu\"\n"
    ".visible .const .align 4 .b8 table[16];\n"
    WORD_KERNEL("put", "st.global.u32 [%rd2], %r0;")
    WORD_KERNEL("get", ".loc 1 12 1\n ld.volatile.global.u32 %r2, [%rd2];")
    WORD_KERNEL("add", "ld.global.u32 %r2, [%rd2]; add.u32 %r3, %r2, %r0;"
                       "st.global.u32 [%rd2], %r3;")
    WORD_KERNEL("count", "red.global.add.u32 [%rd2], %r0;")
    WORD_KERNEL("tally", "red.sys.global.add.u32 [%rd2], %r0;")
    WORD_KERNEL("stop", "trap;")
    WORD_KERNEL("spin", "again: bra again;")
    ".visible .entry _Z5mixedIfEvT_(.param .f32 a, .param .f64 b, .param .s32 c, .param .u64 d,\n"
    "                               .param .align 8 .b8 e[24]) {\n"
    "  .reg .b32 %r<2>; .reg .b64 %rd<1>;\n"
    "  ld.param.u32 %r0, [e]; ld.param.u64 %rd0, [e+8]; ld.param.u16 %r1, [e+16]; ret;\n}\n";
/* clang-format on */

const lk_mock *mock;
struct rig rig;

void rig_start(lk_mock_options options)
{
    rig_tear_down(NULL);
    options.quiet = true;
    lk_assert_ok(lk_mock_open(NULL, &mock, LK_ERR));
    lk_assert_ok(mock->reset(&options, LK_ERR));
    OK(cuInit(0));
    OK(cuCtxCreate(&rig.context, NULL, 0, 0));
    OK(cuModuleLoadData(&rig.module, ptx));
    OK(cuMemAlloc(&rig.a, BYTES));
    OK(cuMemAlloc(&rig.b, BYTES));
    OK(cuMemsetD8(rig.a, 0, BYTES));
    OK(cuMemsetD8(rig.b, 0, BYTES));
    OK(cuStreamCreate(&rig.one, CU_STREAM_NON_BLOCKING));
    OK(cuStreamCreate(&rig.two, CU_STREAM_NON_BLOCKING));
    OK(cuStreamCreate(&rig.blocking, CU_STREAM_DEFAULT));
    OK(cuStreamCreate(&rig.other_blocking, CU_STREAM_DEFAULT));
    OK(cuEventCreate(&rig.event, 0));
    OK(cuCtxSynchronize());
    lk_assert_ok(mock->reset(&options, LK_ERR));
}

int rig_set_up(void **state)
{
    (void)state;
    rig_start((lk_mock_options){.record = true});
    return 0;
}

int rig_tear_down(void **state)
{
    (void)state;
    if (rig.context) {
        lk_assert_ok(mock->reset(&(lk_mock_options){.quiet = true}, LK_ERR));
        OK(cuCtxDestroy(rig.context));
    }
    rig = (struct rig){0};
    return 0;
}

CUfunction kernel(const char *name)
{
    CUfunction function = NULL;
    OK(cuModuleGetFunction(&function, rig.module, name));
    return function;
}

CUresult launch(const char *name, CUstream stream, CUdeviceptr words, unsigned count,
                uint32_t value)
{
    void *args[] = {&words, &value};
    return cuLaunchKernel(kernel(name), 1, 1, 1, count, 1, 1, 0, stream, args, NULL);
}

uint32_t word_at(CUdeviceptr address)
{
    uint32_t word = UINT32_MAX;
    OK(cuCtxSynchronize());
    OK(cuMemcpyDtoH(&word, address, sizeof word));
    return word;
}

size_t finding_count(void)
{
    return mock->record().finding_count;
}

void wait_for(void *flag)
{
    while (!atomic_load((atomic_bool *)flag))
        usleep(100);
}
