/* Sums over a block of SUM_BLOCK threads, in a fixed order. */
#pragma once

/* Merges the upper half of the threads' values into the lower until thread 0 has them all. */
template <class Value, class Merge> LK_POINTWISE Value block_sum(Value own, Merge merge)
{
    __shared__ Value lanes[SUM_BLOCK];
    for (unsigned half = SUM_BLOCK / 2; half > 0; half /= 2) {
        if (threadIdx.x >= half && threadIdx.x < 2 * half)
            lanes[threadIdx.x] = own;
        __syncthreads();
        if (threadIdx.x < half)
            merge(own, lanes[threadIdx.x + half]);
    }
    return own;
}

/* Sums the threads' lanes of the force on the level's body blockIdx.x into the history. */
LK_POINTWISE void store_force(lk_lbm_force lane, const lk_lbm_level *level, force_history history,
                              unsigned step, unsigned substep)
{
    lane = block_sum(lane, [](lk_lbm_force &sum, const lk_lbm_force &more) {
        sum.x += more.x;
        sum.y += more.y;
        sum.torque += more.torque;
    });
    const size_t row =
        (size_t)((history.first + step) % history.steps) * history.substeps + substep;
    if (threadIdx.x == 0)
        history.forces[row * history.bodies + level->body_ids[blockIdx.x]] = lane;
}

/* The same from the links. `momentum(n)` is what link n gave the body, and is asked once for each
 * of that body's links. */
template <class Momentum>
LK_POINTWISE void record_force(const lk_lbm_link_row *links, unsigned count,
                               const lk_lbm_level *level, force_history history, unsigned step,
                               unsigned substep, Momentum momentum)
{
    lk_lbm_force lane = {0, 0, 0};
    for (unsigned n = threadIdx.x; n < count; n += SUM_BLOCK)
        if (links[n].rule.body == (int)blockIdx.x)
            lk_lbm_force_add(&lane, &links[n].rule, momentum(n));
    store_force(lane, level, history, step, substep);
}

LK_POINTWISE unsigned thread_number()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}
