// One simulated receiver: its site, what it hears, and what its clock says.
#pragma once

#include "sim/transponder.h"
#include "wire/batch.h"
#include "wire/receiver_info.h"

enum { STATION_TICKS_PER_SECOND = 12000000, STATION_WANDERS = 3 };

// One slow swing of a crystal's frequency.
struct wander {
    double size, period, phase; // a fraction of the frequency, seconds, radians
};

// Change any field after station_init, to make a station that is out of the ordinary.
struct station {
    struct site site;     // what it declares
    struct ecef position; // where it is
    double range;         // metres; the horizon limits it too
    double loss;          // the share of what is in range that it misses
    double noise;         // the standard deviation of its timing, in seconds
    uint64_t seed;

    uint8_t clock; // RECEIVER_CLOCK_RADARCAPE_GPS, or one that runs free at 12 MHz
    double offset; // what its clock says when the sky begins, in seconds; for GPS, of the day
    double drift;  // a fraction of the frequency
    struct wander wanders[STATION_WANDERS];
};

// With a free-running clock, and neither loss nor noise. Drift is 1.4 ppm at the median, 55 at the
// 90th percentile and at most 140.
void station_init(struct station *station, struct geodetic place, double range,
                  struct random *random);
// `start` is when the sky begins, as a Unix time.
void station_use_gps(struct station *station, micros start);

// The true time at which a transmission reaches it, heard or not.
static inline double station_arrival(const struct station *station, const struct transmission *sent)
{
    return sent->time + ecef_distance(station->position, sent->origin) / RADIO_SPEED;
}

// Its counter at a true time, without noise.
uint64_t station_counter(const struct station *station, double time);
// The same answer whenever it is asked. The observation points into the transmission.
bool station_hear(const struct station *station, const struct transmission *sent,
                  struct observation *observation);
// Appends what it hears of them, encoded for a batch, up to `max_size` bytes in `out`. Returns how
// many that is.
uint32_t station_listen(const struct station *station, const struct transmissions *sent,
                        size_t max_size, struct buffer *out);
struct receiver_info station_info(const struct station *station, uint64_t issued_ms);
