#include "sim/station.h"

#include "base/memory.h"
#include "sim/chance.h"

#define NANOSECONDS INT64_C(1000000000)
#define COUNTER_MASK ((UINT64_C(1) << 48) - 1)

static double draw_drift(struct random *random)
{
    static const struct {
        double share, ppm;
    } QUANTILES[] = {{0, 0.1}, {0.5, 1.4}, {0.9, 55}, {1, 140}};
    double share = random_unit(random);
    size_t i = 0;
    while (share >= QUANTILES[i + 1].share)
        i++;
    double along = (share - QUANTILES[i].share) / (QUANTILES[i + 1].share - QUANTILES[i].share);
    double ppm = QUANTILES[i].ppm * pow(QUANTILES[i + 1].ppm / QUANTILES[i].ppm, along);
    return chance_sign(random) * ppm * 1e-6;
}

// Draughts move a crystal a little and quickly; the room's warmth more, and slowly.
static void draw_wanders(struct station *station, struct random *random)
{
    static const struct wander TYPICAL[STATION_WANDERS] = {{2e-9, 60}, {1e-8, 400}, {1e-7, 4000}};
    for (size_t i = 0; i < STATION_WANDERS; i++) {
        struct wander *wander = &station->wanders[i];
        wander->size = TYPICAL[i].size * chance_between(random, 0.3, 1.7);
        wander->period = TYPICAL[i].period * chance_between(random, 0.6, 1.4);
        wander->phase = chance_between(random, 0, 2 * M_PI);
    }
}

void station_init(struct station *station, struct geodetic place, double range,
                  struct random *random)
{
    struct site site = {(int32_t)lround(place.lat * 1e7), (int32_t)lround(place.lon * 1e7),
                        (int32_t)lround(place.height)};
    struct geodetic declared = {site.lat_e7 * 1e-7, site.lon_e7 * 1e-7, site.alt_m};
    *station = (struct station){.site = site,
                                .position = ecef_from_geodetic(declared),
                                .range = range,
                                .clock = RECEIVER_CLOCK_DUMP1090};
    station->seed = random_next(random);
    station->offset = chance_between(random, 10, 200000);
    station->drift = draw_drift(random);
    draw_wanders(station, random);
}

void station_use_gps(struct station *station, micros start)
{
    station->clock = RECEIVER_CLOCK_RADARCAPE_GPS;
    station->offset = (double)(start % DAY) / SECOND;
    station->drift = 0;
    memset(station->wanders, 0, sizeof station->wanders);
}

static double clock_reading(const struct station *station, double time)
{
    double reading = station->offset + time + time * station->drift;
    for (size_t i = 0; i < STATION_WANDERS; i++) {
        const struct wander *wander = &station->wanders[i];
        if (wander->size != 0) {
            double pace = 2 * M_PI / wander->period;
            reading += wander->size / pace * sin(pace * time + wander->phase);
        }
    }
    return reading;
}

uint64_t station_counter(const struct station *station, double time)
{
    double reading = clock_reading(station, time);
    if (station->clock != RECEIVER_CLOCK_RADARCAPE_GPS)
        return (uint64_t)llround(reading * STATION_TICKS_PER_SECOND) & COUNTER_MASK;
    int64_t day = DAY / SECOND * NANOSECONDS, of_day = (llround(reading * 1e9) + day) % day;
    return (uint64_t)(of_day / NANOSECONDS << 30 | of_day % NANOSECONDS);
}

// Refraction lets radio see as if the Earth were a third larger.
static double horizon(double height)
{
    return sqrt(2 * 4.0 / 3 * WGS84_RADIUS * fmax(height, 0));
}

bool station_hear(const struct station *station, const struct transmission *sent,
                  struct observation *observation)
{
    double distance = ecef_distance(station->position, sent->origin);
    if (distance > station->range || distance > horizon(sent->height))
        return false;
    struct random random = chance_for(station->seed, sent->seed);
    if (random_unit(&random) < station->loss)
        return false;
    double time = station_arrival(station, sent) + station->noise * chance_normal(&random);
    *observation = (struct observation){
        .format = sent->size == MODES_LONG ? OBSERVATION_LONG : OBSERVATION_SHORT,
        .signal = (uint8_t)fmin(255, 12 * station->range / distance),
        .counter = station_counter(station, time),
        .data = transmission_frame(sent),
    };
    return true;
}

uint32_t station_listen(const struct station *station, const struct transmissions *sent,
                        size_t max_size, struct buffer *out)
{
    uint32_t count = 0;
    for (size_t i = 0; i < sent->count; i++) {
        struct observation observation;
        if (out->size + OBSERVATION_HEADER_SIZE + MODES_LONG > max_size)
            break;
        if (station_hear(station, &sent->items[i], &observation)) {
            observation_encode(out, &observation);
            count++;
        }
    }
    return count;
}

struct receiver_info station_info(const struct station *station, uint64_t issued_ms)
{
    return (struct receiver_info){.issued_ms = issued_ms,
                                  .located = true,
                                  .site = station->site,
                                  .clock = station->clock,
                                  .software = span_of_text("tallyho simulation")};
}
