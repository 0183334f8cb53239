#include "client/area.h"

#include <stdlib.h>

#include "client/cover.h"
#include "client/measure.h"

static bool parse_cell(const char *text, struct area *area, struct error *error)
{
    char *end;
    area->cell = strtoull(text, &end, 16);
    return (!*end && cover_is_cell(area->cell)) ||
           error_set(error,
                     "'%s' is neither an H3 cell, such as 831f99fffffffff, nor LAT,LON,RADIUS, "
                     "such as 45.46,9.19,200km",
                     text);
}

static struct span between(const char *start, const char *end)
{
    return (struct span){(const uint8_t *)start, (size_t)(end - start)};
}

bool area_parse(const char *text, struct area *area, struct error *error)
{
    static const struct length_rule radius = {1, 5000e3, .examples = "200km or 100NM"};
    *area = (struct area){0};
    char separator = strchr(text, ';') ? ';' : ',';
    const char *first = strchr(text, separator), *last = strrchr(text, separator);
    if (first == last)
        return parse_cell(text, area, error);
    if (strchr(first + 1, separator) != last)
        return error_set(error, "'%s' has over three parts: write decimals with a point", text);
    return measure_latitude(between(text, first), &area->lat, error) &&
           measure_longitude(between(first + 1, last), &area->lon, error) &&
           measure_length(span_of_text(last + 1), &radius, &area->radius, error);
}

bool option_area(const struct option_spec *spec, const char *text, void *field, struct error *error)
{
    (void)spec;
    return area_parse(text, field, error);
}

bool areas_cover(const struct area *areas, size_t count, struct subscribe *subscribe,
                 struct error *error)
{
    if (count > MAX_CELLS)
        return error_set(error, "%zu regions are too many: at most %d fit", count, MAX_CELLS);
    subscribe->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (areas[i].cell)
            subscribe->cells[subscribe->count++] = areas[i].cell;
    }
    return subscribe->count == count || cover_circles(areas, count, subscribe, error);
}
