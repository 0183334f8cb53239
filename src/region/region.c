#include "region/region.h"

#include <h3api.h>
#include <math.h>
#include <stdlib.h>

enum { BITS_PER_RESOLUTION = 3 };

uint64_t place_at(int32_t lat_e7, int32_t lon_e7)
{
    LatLng point = {degsToRads(lat_e7 * 1e-7), degsToRads(lon_e7 * 1e-7)};
    H3Index cell;
    if (llabs(lat_e7) > 900000000 || llabs(lon_e7) > 1800000000 ||
        latLngToCell(&point, FINEST_RESOLUTION, &cell) != E_SUCCESS)
        return NOWHERE;
    return cell;
}

uint64_t public_cell(uint64_t place)
{
    H3Index cell = NOWHERE;
    cellToParent(place, PUBLIC_RESOLUTION, &cell);
    return cell;
}

void public_cell_centre(uint64_t cell, double *lat, double *lon)
{
    LatLng centre = {0};
    cellToLatLng(cell, &centre);
    *lat = round(radsToDegs(centre.lat) * 100) / 100;
    *lon = round(radsToDegs(centre.lng) * 100) / 100;
}

// By first place, and a parent before the centre child that shares it.
static int compare_ranges(const void *left, const void *right)
{
    const uint64_t *a = left, *b = right;
    if (a[0] != b[0])
        return a[0] < b[0] ? -1 : 1;
    return (a[1] < b[1]) - (a[1] > b[1]);
}

bool region_from_cells(struct region *region, const uint64_t *cells, size_t count, int finest)
{
    *region = (struct region){0};
    if (count > MAX_CELLS)
        return false;
    for (size_t i = 0; i < count; i++) {
        H3Index cell = cells[i], first;
        if (!isValidCell(cell) ||
            (getResolution(cell) > finest && cellToParent(cell, finest, &cell) != E_SUCCESS) ||
            cellToCenterChild(cell, FINEST_RESOLUTION, &first) != E_SUCCESS)
            return false;
        int free_bits = BITS_PER_RESOLUTION * (FINEST_RESOLUTION - getResolution(cell));
        region->ranges[i].first = first;
        region->ranges[i].last = first | ((UINT64_C(1) << free_bits) - 1);
    }
    qsort(region->ranges, count, sizeof region->ranges[0], compare_ranges);
    for (size_t i = 0; i < count; i++) {
        if (region->count == 0 || region->ranges[i].first > region->ranges[region->count - 1].last)
            region->ranges[region->count++] = region->ranges[i];
    }
    memset(region->ranges + region->count, 0, (count - region->count) * sizeof region->ranges[0]);
    return true;
}

bool region_equal(const struct region *a, const struct region *b)
{
    return a->count == b->count &&
           memcmp(a->ranges, b->ranges, a->count * sizeof a->ranges[0]) == 0;
}
