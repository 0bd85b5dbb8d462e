/* Order among so many streams and nodes that clocks share their lanes and histories are indexed. */
#include "rig.h"

#include <lockstep/random.h>

enum { STREAMS = 60, EVENTS = 4, STEPS = 1500, SPAN = 1 << 14, SET_WORDS = STEPS / 64 + 1 };

/* The accesses that are over. */
typedef struct {
    uint64_t bits[SET_WORDS];
} past;

typedef struct {
    unsigned first, count;
    bool writes;
} range;

static struct {
    past streams[STREAMS], events[EVENTS], host, nodes[STEPS];
    range accesses[STEPS];
    uint64_t races;
} model;

static void join(past *into, const past *other)
{
    for (size_t i = 0; i < SET_WORDS; i++)
        into->bits[i] |= other->bits[i];
}

static unsigned below(lk_random *random, unsigned limit)
{
    return (unsigned)lk_random_below(random, limit);
}

static range next_access(lk_random *random, unsigned step, past *before)
{
    const unsigned count = 1 + below(random, below(random, 8) ? 8 : 200);
    const range now = {below(random, SPAN - count), count, below(random, 2)};
    bool races = false;
    for (unsigned i = 0; i < step; i++) {
        const range *old = &model.accesses[i];
        races |= old->count && !(before->bits[i / 64] >> i % 64 & 1) &&
                 (now.writes || old->writes) && now.first < old->first + old->count &&
                 old->first < now.first + now.count;
    }
    model.races += races;
    before->bits[step / 64] |= UINT64_C(1) << step % 64;
    return model.accesses[step] = now;
}

static CUdeviceptr start(void)
{
    CUdeviceptr words = 0;
    memset(&model, 0, sizeof model);
    rig_start((lk_mock_options){0});
    OK(cuMemAlloc(&words, 4 * (size_t)SPAN));
    OK(cuMemsetD32(words, 0, SPAN));
    OK(cuCtxSynchronize());
    return words;
}

static void assert_as_modelled(uint64_t seed, unsigned step)
{
    const lk_mock_record record = mock->record();
    uint64_t found = 0;
    for (size_t i = 0; i < record.finding_count; i++)
        found += record.findings[i].count;
    lk_assert(found == model.races, "seed %d, step %u: %d races for %d", (int)seed, step,
              (int)found, (int)model.races);
}

static void many_streams_race_exactly_where_the_rules_say(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 12; seed++) {
        lk_random random = {seed};
        const CUdeviceptr words = start();
        CUstream streams[STREAMS];
        CUevent events[EVENTS];
        for (size_t i = 0; i < STREAMS; i++)
            OK(cuStreamCreate(&streams[i], CU_STREAM_NON_BLOCKING));
        for (size_t i = 0; i < EVENTS; i++)
            OK(cuEventCreate(&events[i], 0));
        for (unsigned step = 0; step < STEPS; step++) {
            const unsigned choice = below(&random, 400);
            const unsigned s = below(&random, choice % 3 ? STREAMS : 2); /* two gather much */
            const unsigned e = below(&random, EVENTS);
            join(&model.streams[s], &model.host);
            if (choice < seed % 3) {
                OK(cuStreamSynchronize(streams[s]));
                join(&model.host, &model.streams[s]);
            } else if (choice < 80) {
                OK(cuEventRecord(events[e], streams[s]));
                model.events[e] = model.streams[s];
            } else if (choice < 200) {
                OK(cuStreamWaitEvent(streams[s], events[e], 0));
                join(&model.streams[s], &model.events[e]);
            } else {
                const range now = next_access(&random, step, &model.streams[s]);
                OK(launch(now.writes ? "put" : "get", streams[s], words + 4 * (size_t)now.first,
                          now.count, step + 1));
                assert_as_modelled(seed, step);
            }
        }
        assert_true(model.races > 10 && model.races < STEPS / 4);
    }
}

static void so_do_the_nodes_of_a_wide_graph(void **state)
{
    (void)state;
    enum { LAYER = 50 };
    for (uint64_t seed = 0; seed < 4; seed++) {
        lk_random random = {seed};
        const CUdeviceptr words = start();
        static CUgraphNode nodes[STEPS];
        CUgraph graph = NULL;
        CUgraphExec exec = NULL;
        OK(cuGraphCreate(&graph, 0));
        for (unsigned step = 0; step < STEPS; step++) {
            CUgraphNode before[LAYER];
            size_t count = 0;
            const unsigned odds = below(&random, 10) ? LAYER : 2;
            for (unsigned i = 0; step >= LAYER && i < LAYER; i++) {
                const unsigned earlier = (step / LAYER - 1) * LAYER + i;
                if (below(&random, odds) == 0) {
                    before[count++] = nodes[earlier];
                    join(&model.nodes[step], &model.nodes[earlier]);
                }
            }
            const range now = next_access(&random, step, &model.nodes[step]);
            void *args[] = {&(CUdeviceptr){words + 4 * (size_t)now.first}, &(uint32_t){step + 1}};
            const CUDA_KERNEL_NODE_PARAMS params = {
                .func = kernel(now.writes ? "put" : "get"), 1, 1, 1, now.count, 1, 1, 0, args};
            OK(cuGraphAddKernelNode(&nodes[step], graph, before, count, &params));
        }
        OK(cuGraphInstantiate(&exec, graph, 0));
        OK(cuGraphLaunch(exec, rig.one));
        assert_as_modelled(seed, STEPS);
        assert_true(model.races > 10);
    }
}

static void waiting_for_one_of_many_streams_frees_only_its_bytes(void **state)
{
    (void)state;
    const size_t part = 2048;
    CUstream streams[STREAMS];
    volatile unsigned char *host = NULL;
    OK(cuMemAllocHost((void **)&host, STREAMS * part));
    for (size_t i = 0; i < STREAMS; i++) {
        OK(cuStreamCreate(&streams[i], CU_STREAM_NON_BLOCKING));
        OK(cuMemcpyDtoHAsync((void *)(host + i * part), rig.a, BYTES, streams[i]));
    }
    for (size_t i = 0; i < 5; i++) {
        OK(cuStreamSynchronize(streams[i]));
        assert_int_equal(host[i * part], 0);
    }
    lk_assert_no_findings(mock);
    (void)host[5 * part];
    lk_assert_finding(mock, LK_FINDING_HOST_RACE, "offset 10240");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(many_streams_race_exactly_where_the_rules_say),
        RIG_TEST(so_do_the_nodes_of_a_wide_graph),
        RIG_TEST(waiting_for_one_of_many_streams_frees_only_its_bytes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
