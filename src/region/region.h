// Places and regions on the H3 grid.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "wire/record.h"

// A place is a resolution-15 H3 cell. This one is in no region but the world.
#define NOWHERE UINT64_C(0)

enum { FINEST_RESOLUTION = 15, PUBLIC_RESOLUTION = 6 };

// NOWHERE for coordinates that are off the globe.
uint64_t place_at(int32_t lat_e7, int32_t lon_e7);

// The cell that strangers may know a place by, and its centre to a hundredth of a degree.
uint64_t public_cell(uint64_t place);
void public_cell_centre(uint64_t cell, double *lat, double *lon);

// The descendants of a cell have neighbouring indexes, so a region is a few sorted ranges of
// places. The same cells give the same bytes, in any order and with any repeats or children.
struct region {
    size_t count; // 0 for the world
    struct {
        uint64_t first, last;
    } ranges[MAX_CELLS];
};

// Cells finer than `finest` are widened to it. Fails for an invalid cell, or too many.
bool region_from_cells(struct region *region, const uint64_t *cells, size_t count, int finest);
bool region_equal(const struct region *a, const struct region *b);

static inline bool region_contains(const struct region *region, uint64_t place)
{
    if (region->count == 0)
        return true;
    size_t at = 0;
    for (size_t left = region->count; left > 1; left -= left / 2)
        at += region->ranges[at + left / 2].first <= place ? left / 2 : 0;
    return place - region->ranges[at].first <= region->ranges[at].last - region->ranges[at].first;
}
