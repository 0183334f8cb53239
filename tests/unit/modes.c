#include "modes/frame.h"
#include "support.h"
#include "wire/beast.h"

#define EVEN "8d40621d58c382d690c8ac2863a7"
#define ODD "8d40621d58c386435cc412692ad6"

static enum frame_kind kind_of(const char *hex, uint32_t *address)
{
    return frame_identify(support_unhex(hex), address);
}

Test(modes, frames_from_the_air)
{
    uint32_t address;
    int32_t feet;
    cr_assert_eq(kind_of(EVEN, &address), FRAME_POSITION);
    cr_assert_eq(address, 0x40621d);
    cr_assert(frame_altitude(support_unhex(EVEN).data, &feet) && feet == 38000);

    cr_assert_eq(kind_of("2000171806a983", &address), FRAME_REPLY);
    cr_assert_eq(address, 0x4ca7e8);
    cr_assert(frame_altitude(support_unhex("2000171806a983").data, &feet) && feet == 36000);

    const char *velocity = "8d485020994409940838175b284f";
    cr_assert_eq(kind_of(velocity, &address), FRAME_VELOCITY);
    cr_assert(frame_height_excess(support_unhex(velocity).data, &feet) && feet == 550);
    cr_assert_not(frame_altitude(support_unhex(velocity).data, &feet));
    cr_assert_eq(kind_of("8d4840d6202cc371c32ce0576098", &address), FRAME_ANNOUNCED);
}

Test(modes, a_damaged_or_cut_squitter_is_useless)
{
    struct span whole = support_unhex(EVEN);
    uint32_t address;
    for (size_t bit = 5; bit < 8 * whole.size; bit++) {
        uint8_t frame[MODES_LONG];
        memcpy(frame, whole.data, sizeof frame);
        frame[bit / 8] ^= 0x80 >> bit % 8;
        cr_assert_eq(frame_identify((struct span){frame, sizeof frame}, &address), FRAME_USELESS);
    }
    for (size_t size = 0; size < whole.size; size++)
        cr_assert_eq(frame_identify(support_copy((struct span){whole.data, size}), &address),
                     FRAME_USELESS);
}

static bool altitude_of_code(uint32_t code, int32_t *feet)
{
    uint8_t frame[MODES_SHORT] = {0};
    store_be(frame, 4, 4U << 27 | code);
    return frame_altitude(frame, feet);
}

// The code is made so that each step of 100 feet changes one bit.
Test(modes, gillham_altitudes_form_one_gray_code)
{
    enum { LOWEST = -1200, STEPS = 1280, METRIC = 0x40, FINE = 0x10 };
    uint32_t codes[STEPS] = {0};
    int32_t feet;
    for (uint32_t code = 0; code < 1 << 13; code++) {
        if (code & FINE || !altitude_of_code(code, &feet))
            continue;
        cr_assert(!(code & METRIC) && feet >= LOWEST && feet < LOWEST + 100 * STEPS);
        cr_assert_eq(codes[(feet - LOWEST) / 100], 0);
        codes[(feet - LOWEST) / 100] = code;
    }
    for (size_t i = 1; i < STEPS; i++)
        cr_assert_eq(__builtin_popcount(codes[i] ^ codes[i - 1]), 1);
    cr_assert_eq(codes[(0 - LOWEST) / 100], 0x40a); // C2, B2 and B4
    cr_assert_not(altitude_of_code(0, &feet));
}

Test(modes, a_pair_from_the_air)
{
    struct geodetic place;
    cr_assert(cpr_decode_pair(frame_cpr(support_unhex(EVEN).data),
                              frame_cpr(support_unhex(ODD).data), &place));
    cr_assert_float_eq(place.lat, 52.25720, 1e-5);
    cr_assert_float_eq(place.lon, 3.91937, 1e-5);
}

static double apart(struct geodetic a, struct geodetic b)
{
    return ecef_distance(ecef_from_geodetic(a), ecef_from_geodetic(b));
}

Test(modes, positions_survive_encoding_anywhere_on_earth)
{
    struct random random = {1};
    size_t refused = 0;
    for (int i = 0; i < 20000; i++) {
        struct geodetic truth = {179.8 * random_unit(&random) - 89.9,
                                 360 * random_unit(&random) - 180};
        struct geodetic before = geodetic_moved(truth, 100, -200), place = {0};
        struct cpr report = cpr_encode(truth.lat, truth.lon, i & 1);
        cr_assert(cpr_decode_near(report, before, &place) && apart(place, truth) < 10);
        if (cpr_decode_pair(report, cpr_encode(before.lat, before.lon, !report.odd), &place))
            cr_assert_lt(apart(place, truth), 10, "at %f, %f", truth.lat, truth.lon);
        else
            refused++;
    }
    cr_assert(refused > 0 && refused < 100, "%zu straddle a change of zones", refused);
}

Test(modes, a_real_recording)
{
    struct span input = support_data("beast/adsbmap-2026.beast");
    struct beast_parser parser = {0};
    struct observation heard;
    size_t checked = 0, with_altitude = 0;
    for (enum beast_event event; (event = beast_next(&parser, &input, &heard));) {
        uint32_t address;
        int32_t feet;
        if (event != BEAST_RECEPTION || frame_identify(heard.data, &address) == FRAME_USELESS)
            continue;
        checked++;
        if (frame_altitude(heard.data.data, &feet)) {
            cr_assert(feet >= -1000 && feet <= 51000, "%d feet", feet);
            with_altitude++;
        }
    }
    cr_assert(checked > 4000 && with_altitude > 1000, "%zu and %zu", checked, with_altitude);
}
