#include "ptx/execute/observer.h"

bool lk_observations_start(const lk_attempt *attempt, lk_arena *arena, lk_observation **out)
{
    *out = NULL;
    for (const lk_observer *observer = attempt->watchpoint_count ? NULL
                                                                 : attempt->launch->observers;
         observer; observer = observer->next) {
        lk_observation *added = lk_arena_take(arena, sizeof *added);
        void *state = lk_arena_take_zeroed(arena, observer->state_bytes + 1);
        if (!added || !state)
            return false;
        *added = (lk_observation){NULL, observer, state};
        if (observer->start)
            observer->start(observer->context, state, arena);
        *out = added;
        out = &added->next;
    }
    return true;
}

void lk_observations_collect(const lk_observation *first)
{
    for (const lk_observation *each = first; each; each = each->next)
        if (each->observer->collect)
            each->observer->collect(each->observer->context, each->state);
}

bool lk_observers_need_lanes(const lk_ptx_launch *launch)
{
    for (const lk_observer *observer = launch->observers; observer; observer = observer->next)
        if (observer->before || observer->after)
            return true;
    return false;
}
