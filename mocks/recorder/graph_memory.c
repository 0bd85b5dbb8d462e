#include "recorder/graph_memory.h"

CUresult lk_graph_move_begin(lk_graph_moves *moves, const lk_gpu_work *allocation)
{
    lk_graph_move move = {allocation->memory.address, 0, allocation->memory.size};
    const CUresult result = cuMemAlloc(&move.to, move.size + LK_ROOM_BEHIND_BUFFER);
    if (result == CUDA_SUCCESS)
        LK_PUSH(*moves, move);
    return result;
}

void lk_graph_move_end(lk_graph_moves *moves, CUdeviceptr address, CUstream stream)
{
    for (size_t i = moves->count; i-- > 0;)
        if (moves->items[i].from == address) {
            (void)cuStreamSynchronize(stream);
            (void)cuMemFree(moves->items[i].to);
            LK_REMOVE(*moves, i);
        }
}

/* The end of one allocation may be the start of another, which then comes first. */
static CUdeviceptr moved(const lk_graph_moves *moves, CUdeviceptr address)
{
    for (uint64_t slack = 0; slack < 2; slack++)
        for (size_t i = 0; i < moves->count; i++)
            if (address - moves->items[i].from < moves->items[i].size + slack)
                return address - moves->items[i].from + moves->items[i].to;
    return address;
}

static unsigned char *moved_params(const lk_graph_moves *moves, const lk_gpu_launch *launch)
{
    const uint32_t bytes = launch->kernel->signature.param_bytes;
    unsigned char *params = lk_duplicate(launch->params, bytes + 1);
    CUdeviceptr word = 0;
    for (uint32_t at = 0; moves->count && at + sizeof word <= bytes; at += sizeof word) {
        memcpy(&word, params + at, sizeof word);
        word = moved(moves, word);
        memcpy(params + at, &word, sizeof word);
    }
    return params;
}

lk_gpu_work lk_graph_moved_work(const lk_graph_moves *moves, const lk_gpu_work *work)
{
    lk_gpu_work copy = *work;
    if (work->type == CU_GRAPH_NODE_TYPE_KERNEL) {
        copy.launch.params = moved_params(moves, &work->launch);
    } else if (work->type == CU_GRAPH_NODE_TYPE_MEMCPY) {
        copy.copy.srcDevice = moved(moves, work->copy.srcDevice);
        copy.copy.dstDevice = moved(moves, work->copy.dstDevice);
    } else if (work->type == CU_GRAPH_NODE_TYPE_MEMSET) {
        copy.fill.dst = moved(moves, work->fill.dst);
    } else if (work->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC ||
               work->type == CU_GRAPH_NODE_TYPE_MEM_FREE) {
        copy.memory.address = moved(moves, work->memory.address);
    }
    return copy;
}
