// The directions at a point, and errors on the level plane through it.
#pragma once

#include "mlat/units.h"

struct plane {
    struct ecef east, north, up;
    double height; // above the ellipsoid, to 10 cm
};

// A covariance, in square metres.
struct ellipse {
    double east, both, north;
};

static inline double ecef_dot(struct ecef a, struct ecef b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline struct ecef ecef_step(struct ecef from, struct ecef direction, double length)
{
    return (struct ecef){from.x + direction.x * length, from.y + direction.y * length,
                         from.z + direction.z * length};
}

// Without trigonometry, for the solver's inner loop.
static inline struct plane plane_at(struct ecef point)
{
    double across = point.x * point.x + point.y * point.y, from_axis = sqrt(across) + 1e-9;
    double steep = point.z / (1 - WGS84_E2), length = sqrt(across + steep * steep);
    double cos_lon = point.x / from_axis, sin_lon = point.y / from_axis;
    double cos_lat = from_axis / length, sin_lat = steep / length;
    double radius = sqrt(across + point.z * point.z);
    return (struct plane){
        {-sin_lon, cos_lon, 0},
        {-sin_lat * cos_lon, -sin_lat * sin_lon, cos_lat},
        {cos_lat * cos_lon, cos_lat * sin_lon, sin_lat},
        radius * (1 - WGS84_RADIUS / sqrt(across + point.z * steep)),
    };
}

static inline struct ecef plane_step(const struct plane *plane, struct ecef from, double east,
                                     double north, double up)
{
    return ecef_step(ecef_step(ecef_step(from, plane->east, east), plane->north, north), plane->up,
                     up);
}

static inline struct ecef ecef_at_height(struct ecef point, double height)
{
    struct plane plane = plane_at(point);
    return ecef_step(point, plane.up, height - plane.height);
}
