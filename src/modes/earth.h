// Points on and above the WGS84 ellipsoid.
#pragma once

#include <math.h>

#define DEGREE (M_PI / 180)
#define FOOT 0.3048
#define KNOT (1852.0 / 3600)
#define RADIO_SPEED (299792458 / 1.0003) // in air, in metres a second

#define WGS84_RADIUS 6378137.0
#define WGS84_FLATTENING (1 / 298.257223563)
#define WGS84_E2 (WGS84_FLATTENING * (2 - WGS84_FLATTENING))

struct geodetic {
    double lat, lon; // degrees
    double height;   // metres above the ellipsoid
};

// Earth-centred and Earth-fixed, in metres.
struct ecef {
    double x, y, z;
};

// The radius of curvature from east to west.
static inline double earth_normal_radius(double sin_lat)
{
    return WGS84_RADIUS / sqrt(1 - WGS84_E2 * sin_lat * sin_lat);
}

static inline struct ecef ecef_from_geodetic(struct geodetic point)
{
    double sin_lat = sin(point.lat * DEGREE), normal = earth_normal_radius(sin_lat);
    double from_axis = (normal + point.height) * cos(point.lat * DEGREE);
    return (struct ecef){from_axis * cos(point.lon * DEGREE), from_axis * sin(point.lon * DEGREE),
                         (normal * (1 - WGS84_E2) + point.height) * sin_lat};
}

// Good to a millimetre wherever aircraft fly.
static inline struct geodetic geodetic_from_ecef(struct ecef point)
{
    double from_axis = hypot(point.x, point.y), lat = atan2(point.z, from_axis * (1 - WGS84_E2));
    for (int pass = 0; pass < 2; pass++)
        lat = atan2(point.z + WGS84_E2 * earth_normal_radius(sin(lat)) * sin(lat), from_axis);
    double surface = WGS84_RADIUS * WGS84_RADIUS / earth_normal_radius(sin(lat));
    return (struct geodetic){lat / DEGREE, atan2(point.y, point.x) / DEGREE,
                             from_axis * cos(lat) + point.z * sin(lat) - surface};
}

static inline double ecef_distance(struct ecef a, struct ecef b)
{
    double x = a.x - b.x, y = a.y - b.y, z = a.z - b.z;
    return sqrt(x * x + y * y + z * z);
}

// About that many metres away, at the same height. For short steps, away from the poles.
static inline struct geodetic geodetic_moved(struct geodetic from, double east, double north)
{
    double lat = from.lat + north / WGS84_RADIUS / DEGREE;
    double lon = from.lon + east / (WGS84_RADIUS * cos(from.lat * DEGREE)) / DEGREE;
    return (struct geodetic){lat, remainder(lon, 360), from.height};
}
