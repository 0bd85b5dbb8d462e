/* A list that a tape replays is cut beforehand into the pieces that it moves. */
#pragma once

#include "ptx/fast/transfer.h"

/* Adds a step for a listed transfer, if its elements fill their lanes. Returns whether it did. */
bool lk_tape_pieces(lk_tape *tape, const lk_touch *touch, const lk_transfer *transfer,
                    lk_drift of_lanes);
