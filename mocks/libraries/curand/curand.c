/* cuRAND's host interface. Results are dealt in turn to the lanes of a generator, as to the threads
 * of a GPU, and a generator's position says whose turn it is. */
#include "libraries/common/handle.h"
#include "libraries/common/number.h"
#include "libraries/common/settings.h"
#include "libraries/common/work.h"
#include "libraries/curand/engine.h"

#include <math.h>
#include <stdlib.h>

enum { TYPE_ERROR = 103, OUT_OF_RANGE = 104, LENGTH_NOT_MULTIPLE = 105 };
enum { ORDER_BEST = 100, ORDER_DEFAULT, ORDER_SEEDED, ORDER_LEGACY, ORDER_DYNAMIC };
enum { LEGACY_MRG_LANES = 4096 };
typedef enum { BITS, UNIFORM, NORMAL, LOG_NORMAL } distribution;

typedef struct {
    lk_settings settings;
    const lk_engine *engine;
    bool on_host, legacy_order, stale;
    uint64_t seed, position;
    uint64_t offset;     /* as it was set, plus the turns since: where a new seed starts */
    lk_lane *lanes;      /* room for the engine's count */
    CUdeviceptr d_state; /* stands for them on the device, so that two streams race for it */
} generator;

struct lk_request {
    LK_REQUEST_FIELDS;
    unsigned long long number; /* a seed, an offset or a count */
    distribution distribution;
    int type;
    double mean, deviation;
    generator before; /* the generator as the call found it */
};

static void release(void *object)
{
    const generator *g = object;
    free(g->lanes);
    if (g->d_state && cuMemGetAddressRange(NULL, &(size_t){0}, g->d_state) == CUDA_SUCCESS)
        (void)cuMemFree(g->d_state); /* unless its context has taken it along */
}

static const lk_handle_kind generator_kind = {"cuRAND generator", sizeof(generator), true, release};

static const lk_status_name statuses[] = {{101, "CURAND_STATUS_NOT_INITIALIZED", ""},
                                          {102, "CURAND_STATUS_ALLOCATION_FAILED", ""},
                                          {103, "CURAND_STATUS_TYPE_ERROR", ""},
                                          {104, "CURAND_STATUS_OUT_OF_RANGE", ""},
                                          {105, "CURAND_STATUS_LENGTH_NOT_MULTIPLE", ""},
                                          {201, "CURAND_STATUS_LAUNCH_FAILURE", ""},
                                          {0, NULL, ""}};

const lk_library lk_this_library = {"cuRAND",
                                    10400,
                                    {10, 4, 0},
                                    .no_handle = 101,
                                    .bad_value = OUT_OF_RANGE,
                                    .no_memory = 102,
                                    .failed = 201,
                                    .refused = TYPE_ERROR,
                                    statuses,
                                    &generator_kind};

static int create(lk_request *request)
{
    const int type = request->setting;
    const lk_engine *engine = type == 100 || type == 101 ? &lk_xorwow
                              : type == 121              ? &lk_mrg32k3a
                              : type == 161              ? &lk_philox
                                                         : NULL;
    if (type == 0 || type == 141 || type == 142 || (type >= 200 && type <= 204))
        return LK_LACKS(request, "with a generator other than XORWOW, MRG32k3a or Philox");
    if (!engine)
        return TYPE_ERROR;
    LK_DEMAND(request->out, "there is no place for the generator");
    const bool on_host = request->entry->variant;
    if (!on_host)
        LK_PASS_ON(lk_use_context());
    lk_lane *lanes = calloc(engine->lane_count, sizeof *lanes);
    generator *made = lanes ? lk_handle_add(&generator_kind, request->out) : NULL;
    if (!made) {
        free(lanes);
        return LK_NO_MEMORY;
    }
    *made = (generator){.engine = engine, .on_host = on_host, .stale = true, .lanes = lanes};
    const int outcome = on_host ? 0 : lk_driver_outcome(cuMemAlloc(&made->d_state, 1));
    if (outcome) {
        lk_handle_remove(request->entry, &generator_kind, *(void **)request->out);
    } else if (!on_host) {
        lockstep_mock_keep(made->d_state); /* the generator is the leak */
        lockstep_mock_name_buffer(made->d_state, "the state of a cuRAND generator");
    }
    return outcome;
}

static int destroy(lk_request *request)
{
    return ((generator *)request->object)->on_host ? lk_destroy(request)
                                                   : lk_wait_and_destroy(request);
}

static int set_seed(lk_request *request)
{
    generator *g = request->object;
    g->stale |= g->seed != request->number;
    g->seed = request->number;
    return 0;
}

static int set_offset(lk_request *request)
{
    generator *g = request->object;
    g->position = g->offset = request->number;
    g->stale = true;
    return 0;
}

static int set_order(lk_request *request)
{
    generator *g = request->object;
    const int order = request->setting;
    if (order == ORDER_DYNAMIC || (order == ORDER_SEEDED && g->engine == &lk_xorwow))
        return LK_LACKS(request, "with the seeded or the dynamic order");
    LK_DEMAND(order == ORDER_BEST || order == ORDER_DEFAULT || order == ORDER_LEGACY,
              "the generator has no order %d", order);
    g->stale |= g->legacy_order != (order == ORDER_LEGACY);
    g->legacy_order = order == ORDER_LEGACY;
    return 0;
}

static int refuse_quasirandom(lk_request *request)
{
    (void)request;
    return TYPE_ERROR;
}

/* ---- From words to results ---- */

typedef struct {
    const lk_engine *engine;
    lk_lane lane;
    uint32_t words[4];
    unsigned left;
} source;

static uint32_t next_word(source *from)
{
    if (!from->left) {
        from->engine->step(&from->lane, from->words);
        from->left = from->engine->words;
    }
    return from->words[from->engine->words - from->left--];
}

/* In (0, 1]. A double takes its 53 bits from two words. */
static double next_uniform(source *from, int type)
{
    const uint32_t word = next_word(from);
    if (from->engine == &lk_mrg32k3a)
        return word * 2.3283065498378288e-10;
    if (type == CUDA_R_32F)
        return (float)word * 0x1p-32F + 0x1p-33F;
    return (double)(word ^ (uint64_t)next_word(from) << 21) * 0x1p-53 + 0x1p-54;
}

/* A lane's results in one turn. */
static unsigned results_in_turn(const lk_request *request)
{
    return request->before.engine == &lk_philox ? 4 : request->distribution >= NORMAL ? 2 : 1;
}

static void take_turn(const lk_request *request, source *from, double results[4])
{
    for (unsigned i = 0, count = results_in_turn(request); i < count; i++) {
        if (request->distribution == BITS) {
            results[i] = next_word(from);
            if (from->engine == &lk_mrg32k3a)
                results[i] = (uint32_t)(uint64_t)(results[i] * 1.000000048662);
        } else if (request->distribution == UNIFORM) {
            results[i] = next_uniform(from, request->type);
        } else if (i % 2 == 0) { /* Box and Muller */
            const double radius = sqrt(-2 * log(next_uniform(from, request->type)));
            const double angle = 2 * M_PI * next_uniform(from, request->type);
            results[i] = request->mean + request->deviation * radius * sin(angle);
            results[i + 1] = request->mean + request->deviation * radius * cos(angle);
        }
        if (request->distribution == LOG_NORMAL)
            results[i] = exp(results[i]);
    }
}

static size_t lanes_in_use(const generator *g)
{
    return g->legacy_order && g->engine == &lk_mrg32k3a ? LEGACY_MRG_LANES : g->engine->lane_count;
}

static void fill(lk_task *task, lk_request *request)
{
    const generator *g = &request->before;
    if (!lk_handle_find(request->entry, &generator_kind, request->handle))
        return; /* a graph has outlived it */
    void *out = g->on_host ? request->out
                           : lk_touch(task, "outputPtr", LK_WRITE, request->out,
                                      (int64_t)request->number, lk_type_bytes(request->type));
    lk_touch_workspace(task, (const void *)(uintptr_t)g->d_state, 1);
    const size_t lane_count = lanes_in_use(g);
    const uint64_t turns = g->position / g->engine->words;
    if (g->stale) {
        g->engine->seed(g->lanes, lane_count, g->seed, turns / lane_count);
        for (size_t i = 0; i < turns % lane_count; i++)
            g->engine->step(&g->lanes[i], (uint32_t[4]){0});
    }
    const unsigned in_turn = results_in_turn(request);
    unsigned next = (unsigned)(g->position % g->engine->words);
    for (size_t done = 0, lane = turns % lane_count; done < request->number; next = 0) {
        source from = {.engine = g->engine, .lane = g->lanes[lane]};
        double results[4] = {0};
        take_turn(request, &from, results);
        for (; next < in_turn && done < request->number; next++, done++)
            if (request->distribution == BITS)
                ((uint32_t *)out)[done] = (uint32_t)results[next];
            else
                lk_store(out, request->type, (int64_t)done, results[next]);
        if (next == in_turn) /* a turn that is cut short is taken again */
            g->lanes[lane] = from.lane;
        lane = lane + 1 < lane_count ? lane + 1 : 0;
    }
}

static int generate(lk_request *request)
{
    generator *g = request->object;
    if (!g)
        return LK_NO_HANDLE;
    const bool in_pairs = request->distribution >= NORMAL;
    if (in_pairs && request->number % 2 && g->engine != &lk_philox)
        return lk_explain_refusal("normal numbers come in pairs"), LENGTH_NOT_MULTIPLE;
    if (request->number == 0 && (request->entry->class == LK_CALL_LAUNCH || !g->stale))
        return 0;
    if (g->stale && !g->on_host) /* as seeding does on a GPU */
        LK_PASS_ON(lk_wait_unless_captured(request, true));
    if (g->stale)
        g->position = g->offset ? g->offset : g->position % g->engine->words;
    request->before = *g;
    LK_PASS_ON(g->on_host ? lk_task_run_on_host(request, fill)
                          : lk_task_submit(request, fill, in_pairs ? LK_APPROXIMATE : LK_EXACT));
    g->position += in_pairs && g->engine != &lk_philox ? request->number / 2 : request->number;
    g->offset += g->position / g->engine->words - request->before.position / g->engine->words;
    g->stale = false;
    return 0;
}

LK_ENTRY(curandCreateGenerator, CREATE, create, out, setting)
LK_ENTRY_WITH(curandCreateGeneratorHost, CREATE, create, LK_ARGUMENTS(out, setting),
              .variant = true)
LK_ENTRY(curandDestroyGenerator, RELEASE, destroy, handle)
LK_ENTRY(curandGetVersion, QUERY, lk_get_version, out)
LK_ENTRY(curandGetProperty, QUERY, lk_get_property, setting, out)
LK_ENTRY(curandSetStream, QUERY, lk_set_stream, handle, new_stream)
LK_ENTRY(curandSetPseudoRandomGeneratorSeed, QUERY, set_seed, handle, number)
LK_ENTRY(curandSetGeneratorOffset, QUERY, set_offset, handle, number)
LK_ENTRY(curandSetGeneratorOrdering, QUERY, set_order, handle, setting)
LK_ENTRY(curandSetQuasiRandomGeneratorDimensions, QUERY, refuse_quasirandom, handle)
LK_ENTRY(curandGenerateLongLong, LAUNCH, refuse_quasirandom, handle)
LK_ENTRY(curandGenerateSeeds, CREATE, generate, handle)

#define PLAIN(name, kind, of_type)                                                                 \
    LK_EXPORT int name(void *handle, void *out, size_t count)                                      \
    {                                                                                              \
        LK_FORWARD(name, LAUNCH, generate, .handle = handle, .out = out, .number = count,          \
                   .distribution = (kind), .type = (of_type));                                     \
    }
#define SHAPED(name, kind, of_type, real)                                                          \
    LK_EXPORT int name(void *handle, void *out, size_t count, real mean, real deviation)           \
    {                                                                                              \
        LK_FORWARD(name, LAUNCH, generate, .handle = handle, .out = out, .number = count,          \
                   .distribution = (kind), .type = (of_type), .mean = mean,                        \
                   .deviation = deviation);                                                        \
    }

PLAIN(curandGenerate, BITS, CUDA_R_32U)
PLAIN(curandGenerateUniform, UNIFORM, CUDA_R_32F)
PLAIN(curandGenerateUniformDouble, UNIFORM, CUDA_R_64F)
SHAPED(curandGenerateNormal, NORMAL, CUDA_R_32F, float)
SHAPED(curandGenerateNormalDouble, NORMAL, CUDA_R_64F, double)
SHAPED(curandGenerateLogNormal, LOG_NORMAL, CUDA_R_32F, float)
SHAPED(curandGenerateLogNormalDouble, LOG_NORMAL, CUDA_R_64F, double)
