#include "mlat/adsb.h"

#include <stdlib.h>

#include "mlat/units.h"

#define PAIR_LIFE (10 * SECOND)
#define PLACE_LIFE MINUTE
#define TOP_SPEED 700.0
// The times given are those of batches, which can be this far out.
#define TIME_SLACK 2.0

static bool is_within_reach(struct geodetic from, struct geodetic to, micros elapsed)
{
    double north = to.lat - from.lat;
    double east = remainder(to.lon - from.lon, 360) * cos(to.lat * DEGREE);
    double reach = TOP_SPEED * (fabs(seconds_of_micros(elapsed)) + TIME_SLACK);
    return squared(north) + squared(east) < squared(reach / WGS84_RADIUS / DEGREE);
}

static bool locate_by_pair(const struct adsb *adsb, bool odd, struct geodetic *place)
{
    micros apart = adsb->heard[odd] - adsb->heard[!odd];
    struct geodetic other;
    return adsb->heard[!odd] && llabs(apart) < PAIR_LIFE &&
           cpr_decode_pair(adsb->reports[odd], adsb->reports[!odd], place) &&
           cpr_decode_near(adsb->reports[!odd], *place, &other) &&
           is_within_reach(other, *place, apart);
}

bool adsb_locate(struct adsb *adsb, struct cpr report, micros time, struct geodetic *place)
{
    adsb->reports[report.odd] = report;
    adsb->heard[report.odd] = time;
    bool known = adsb->placed && llabs(time - adsb->placed) < PLACE_LIFE;
    bool located = known ? cpr_decode_near(report, adsb->place, place) &&
                               is_within_reach(adsb->place, *place, time - adsb->placed)
                         : locate_by_pair(adsb, report.odd, place);
    if (known && !located)
        *adsb = (struct adsb){0};
    if (located) {
        adsb->place = *place;
        adsb->placed = time;
    }
    return located;
}
