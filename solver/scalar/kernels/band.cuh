/* A thread's cell of the band, and its facets. */
#pragma once

#include "tile.cuh"

/* Calls body(site, first facet, number of facets) if this thread has a cell. */
template <class Body>
LK_POINTWISE void for_band_cell(const lk_extent &extent, const lk_band &band, Body body)
{
    const size_t index = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (index >= band.count)
        return;
    const lk_band_cell entry = band.d_cells[index];
    body(site_of(extent, entry.cell), band.d_facets + entry.first_facet,
         int(band.d_cells[index + 1].first_facet - entry.first_facet));
}
