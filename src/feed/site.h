// The site that a feeder publishes.
#pragma once

#include "wire/receiver_info.h"

// The middle of the grid square, about `precision` metres wide, that holds the place, with the
// altitude in steps of up to 100 m. At a precision of 0, the place itself. In degrees and metres.
struct site site_on_grid(double lat, double lon, double alt, uint32_t precision);
