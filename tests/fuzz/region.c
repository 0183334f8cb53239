// `lat_e7:i32 lon_e7:i32`, then cells: a region holds the place exactly when H3 says so.
#include <h3api.h>

#include "fuzz.h"
#include "region/region.h"

static bool is_ancestor(uint64_t cell, uint64_t place)
{
    H3Index parent;
    return place && cellToParent(place, getResolution(cell), &parent) == E_SUCCESS &&
           parent == cell;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct reader reader = {{data, size}};
    int32_t lat_e7 = (int32_t)reader_be(&reader, 4), lon_e7 = (int32_t)reader_be(&reader, 4);
    uint64_t place = place_at(lat_e7, lon_e7), cells[MAX_CELLS + 1];
    require(place == NOWHERE || isValidCell(place));
    size_t count = 0;
    while (count < COUNT(cells) && reader.rest.size >= 8)
        cells[count++] = reader_be(&reader, 8);

    struct region exact, wide;
    if (!region_from_cells(&exact, cells, count, FINEST_RESOLUTION))
        return 0;
    bool inside = count == 0;
    for (size_t i = 0; i < count; i++)
        inside |= is_ancestor(cells[i], place);
    require(region_contains(&exact, place) == inside);
    require(region_from_cells(&wide, cells, count, PUBLIC_RESOLUTION));
    require(!inside || region_contains(&wide, place));
    return 0;
}
