// Any frame decodes within its ranges, and a position decoded and encoded is the one that was sent.
#include "fuzz.h"
#include "modes/frame.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint32_t address;
    int32_t feet;
    if (frame_identify((struct span){data, size}, &address) != FRAME_USELESS)
        require(address < 1 << 24 &&
                (!frame_altitude(data, &feet) || (feet >= -1200 && feet <= 126700)));
    // The parity is not asked for here: the fuzzer would never find it.
    if (size != 2 * MODES_LONG)
        return 0;
    require(!frame_height_excess(data, &feet) || abs(feet) <= 3125);
    struct cpr report = frame_cpr(data), other = frame_cpr(data + MODES_LONG);
    struct geodetic place;
    if (report.odd != other.odd && cpr_decode_pair(report, other, &place)) {
        struct cpr again = cpr_encode(place.lat, place.lon, report.odd);
        require(fabs(place.lon) <= 180 && again.lat == report.lat && again.lon == report.lon);
    }
    return 0;
}
