#include "client/cover.h"

#include <h3api.h>
#include <math.h>

enum { BASE_CELLS = 122, CHILDREN = 7, FINEST = 15 };
// A cell's descendants spill over its outline, to 1.053 times its radius on a plane.
#define SPILL 1.1

struct circles {
    const struct area *areas;
    size_t count;
};

bool cover_is_cell(uint64_t cell)
{
    return isValidCell(cell);
}

static double reach_of(H3Index cell, const LatLng *centre)
{
    CellBoundary outline = {0};
    cellToBoundary(cell, &outline);
    double radius = 0;
    for (int i = 0; i < outline.numVerts; i++)
        radius = fmax(radius, greatCircleDistanceM(centre, &outline.verts[i]));
    return SPILL * radius;
}

// How far the cell may stick out of the circles, in metres; NAN if it touches none.
static double overhang_of(H3Index cell, struct circles circles)
{
    LatLng centre = {0};
    cellToLatLng(cell, &centre);
    double reach = reach_of(cell, &centre), overhang = NAN;
    for (const struct area *area = circles.areas; area < circles.areas + circles.count; area++) {
        LatLng middle = {degsToRads(area->lat), degsToRads(area->lon)};
        double outside = greatCircleDistanceM(&centre, &middle) - area->radius;
        if (!area->cell && outside <= reach)
            overhang = fmin(overhang, outside + reach);
    }
    return overhang;
}

struct cover {
    size_t count, room;
    struct piece {
        H3Index cell;
        double overhang; // 0 or less once it is to stay as it is
    } pieces[BASE_CELLS + CHILDREN];
};

static void add_touching(struct cover *cover, const H3Index *cells, size_t count,
                         struct circles circles)
{
    for (size_t i = 0; i < count; i++) {
        double overhang = cells[i] ? overhang_of(cells[i], circles) : NAN;
        if (!isnan(overhang))
            cover->pieces[cover->count++] = (struct piece){cells[i], overhang};
    }
}

// Replaces the piece that sticks out furthest by its children, if they fit.
static bool refine(struct cover *cover, struct circles circles)
{
    struct piece *worst = cover->pieces;
    for (size_t i = 1; i < cover->count; i++)
        worst = cover->pieces[i].overhang > worst->overhang ? &cover->pieces[i] : worst;
    if (worst->overhang <= 0)
        return false;
    worst->overhang = 0;
    int resolution = getResolution(worst->cell);
    H3Index children[CHILDREN] = {0};
    if (resolution == FINEST || cellToChildren(worst->cell, resolution + 1, children) != E_SUCCESS)
        return true;
    size_t before = cover->count;
    add_touching(cover, children, CHILDREN, circles);
    if (cover->count - 1 > cover->room)
        cover->count = before;
    else
        *worst = cover->pieces[--cover->count];
    return true;
}

bool cover_circles(const struct area *areas, size_t count, struct subscribe *subscribe,
                   struct error *error)
{
    struct circles circles = {areas, count};
    struct cover cover = {.room = MAX_CELLS - subscribe->count};
    H3Index bases[BASE_CELLS];
    getRes0Cells(bases);
    add_touching(&cover, bases, BASE_CELLS, circles);
    if (cover.count > cover.room)
        return error_set(error, "the regions need over %d cells: leave out --region for the world",
                         MAX_CELLS);
    while (refine(&cover, circles))
        continue;
    for (size_t i = 0; i < cover.count; i++)
        subscribe->cells[subscribe->count++] = cover.pieces[i].cell;
    return true;
}
