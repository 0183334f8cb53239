#include <h3api.h>

#include "region/region.h"
#include "support.h"

static uint64_t parent_of(uint64_t place, int resolution)
{
    H3Index parent;
    cr_assert_eq(cellToParent(place, resolution, &parent), E_SUCCESS);
    return parent;
}

static struct region region_of(const uint64_t *cells, size_t count, int finest)
{
    struct region region;
    cr_assert(region_from_cells(&region, cells, count, finest));
    return region;
}

Test(region, a_place_is_a_finest_cell_or_nowhere)
{
    uint64_t place = place_at(454642000, 91900000);
    LatLng centre;
    cr_assert(getResolution(place) == 15 && cellToLatLng(place, &centre) == E_SUCCESS);
    cr_assert_float_eq(radsToDegs(centre.lat), 45.4642, 1e-5);
    cr_assert_float_eq(radsToDegs(centre.lng), 9.19, 2e-5);
    cr_assert(isValidCell(place_at(900000000, 1800000000)));
    cr_assert(isValidCell(place_at(-900000000, -1800000000)));
    cr_assert_eq(place_at(900000001, 0), NOWHERE);
    cr_assert_eq(place_at(0, INT32_MIN), NOWHERE);
}

Test(region, only_the_world_holds_nowhere)
{
    struct region world = region_of(NULL, 0, FINEST_RESOLUTION);
    struct region one = region_of(&(uint64_t){0x8001fffffffffff}, 1, FINEST_RESOLUTION);
    cr_assert(region_contains(&world, NOWHERE) && region_contains(&world, place_at(1, 2)));
    cr_assert(!region_contains(&one, NOWHERE) && !region_equal(&world, &one));
}

Test(region, refuses_an_invalid_cell_or_too_many)
{
    uint64_t cell = parent_of(place_at(0, 0), 3), cells[MAX_CELLS + 1];
    uint64_t bad[] = {0, UINT64_MAX, cell - 1, cell | UINT64_C(1) << 63, cell | UINT64_C(1) << 56};
    struct region region;
    for (size_t i = 0; i < COUNT(bad); i++)
        cr_assert_not(region_from_cells(&region, (uint64_t[]){cell, bad[i]}, 2, 6), "%zu", i);
    for (size_t i = 0; i < COUNT(cells); i++)
        cells[i] = cell;
    cr_assert(region_from_cells(&region, cells, MAX_CELLS, 6));
    cr_assert_not(region_from_cells(&region, cells, MAX_CELLS + 1, 6));
}

Test(region, order_repeats_and_children_make_no_difference)
{
    uint64_t a = parent_of(place_at(0, 0), 4), b = place_at(500000000, 0), centre;
    cr_assert_eq(cellToCenterChild(a, 9, &centre), E_SUCCESS);
    struct region plain = region_of((uint64_t[]){a, parent_of(b, 6)}, 2, FINEST_RESOLUTION);
    struct region other = region_of((uint64_t[]){b, centre, a, place_at(0, 0), a}, 5, 6);
    cr_assert(region_equal(&plain, &other));
    cr_assert_arr_eq(&plain, &other, sizeof plain);
}

// From metres to hundreds of kilometres away.
static uint64_t place_near(struct random *random, LatLng centre)
{
    double reach = 1 << random_below(random, 26);
    return place_at((int32_t)(radsToDegs(centre.lat) * 1e7 + reach * (random_unit(random) - 0.5)),
                    (int32_t)(radsToDegs(centre.lng) * 1e7 + reach * (random_unit(random) - 0.5)));
}

Test(region, holds_a_place_exactly_when_one_of_its_cells_is_an_ancestor)
{
    struct random random = {1};
    H3Index pentagons[12];
    cr_assert_eq(getPentagons(15, pentagons), E_SUCCESS);
    size_t inside = 0;
    for (size_t count = 1; count <= MAX_CELLS; count++) {
        LatLng centre = {random_unit(&random) - 0.5, 4 * random_unit(&random) - 2};
        if (count % 2)
            cellToLatLng(pentagons[count % 12], &centre);
        uint64_t cells[MAX_CELLS];
        for (size_t i = 0; i < count; i++)
            cells[i] = parent_of(place_near(&random, centre),
                                 15 - (int)random_below(&random, i == 9 ? 16 : 6));
        struct region region = region_of(cells, count, FINEST_RESOLUTION);
        for (int probe = 0; probe < 200; probe++) {
            uint64_t place = place_near(&random, centre);
            bool expected = false;
            for (size_t i = 0; i < count; i++)
                expected |= parent_of(place, getResolution(cells[i])) == cells[i];
            cr_assert_eq(region_contains(&region, place), expected);
            inside += expected;
        }
    }
    cr_assert(inside > 2000 && inside < 10000, "%zu", inside);
}
