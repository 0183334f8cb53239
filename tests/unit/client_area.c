#include <h3api.h>
#include <math.h>

#include "client/area.h"
#include "region/region.h"
#include "support.h"

static struct error error;

static uint64_t place_from(const struct area *circle, double metres, double bearing)
{
    double lat = degsToRads(circle->lat), arc = metres / 6371007.2;
    double to = asin(sin(lat) * cos(arc) + cos(lat) * sin(arc) * cos(bearing));
    double east = atan2(sin(bearing) * sin(arc) * cos(lat), cos(arc) - sin(lat) * sin(to));
    return place_at((int32_t)lround(radsToDegs(to) * 1e7),
                    (int32_t)lround(remainder(circle->lon + radsToDegs(east), 360) * 1e7));
}

static void assert_covers(const struct area *circle)
{
    struct subscribe subscribe;
    struct region region;
    cr_assert(areas_cover(circle, 1, &subscribe, &error), "%s", error.text);
    cr_assert(region_from_cells(&region, subscribe.cells, subscribe.count, FINEST_RESOLUTION));
    for (int step = 0; step < 90; step++) {
        double bearing = step * M_PI / 45, radius = circle->radius;
        cr_assert(region_contains(&region, place_from(circle, radius, bearing)) &&
                      region_contains(&region, place_from(circle, radius * step / 90, bearing)) &&
                      !region_contains(&region, place_from(circle, 2.5 * radius, bearing)),
                  "%f, %f, %f m", circle->lat, circle->lon, radius);
    }
}

Test(area, a_cover_holds_its_whole_circle_and_little_more)
{
    struct random random = {1};
    for (int round = 0; round < 60; round++)
        assert_covers(&(struct area){0, 180 * random_unit(&random) - 90,
                                     360 * random_unit(&random) - 180,
                                     100 * pow(30000, random_unit(&random))});
    assert_covers(&(struct area){0, 89.99, 0, 200e3});
    assert_covers(&(struct area){0, -17, 180, 200e3});
    assert_covers(&(struct area){0, 64.7, 10.536, 200e3}); // one of the grid's pentagons
    assert_covers(&(struct area){0, 45, 9, 5000e3});
}

Test(area, circles_need_room_beside_the_cells)
{
    struct area areas[MAX_CELLS];
    struct subscribe subscribe;
    for (size_t i = 0; i < MAX_CELLS; i++)
        cr_assert(area_parse("0x831f99fffffffff", &areas[i], &error));
    cr_assert(areas_cover(areas, MAX_CELLS, &subscribe, &error) && subscribe.count == MAX_CELLS);
    cr_assert(area_parse("45,5; 9,25; 3000 km", &areas[0], &error));
    cr_assert(areas[0].lat == 45.5 && areas[0].lon == 9.25 && areas[0].radius == 3e6);
    assert_fails(areas_cover(areas, MAX_CELLS, &subscribe, &error), &error, "over 64 cells");
}
