#include <math.h>
#include <stdio.h>

#include "client/backoff.h"
#include "client/measure.h"
#include "support.h"

static const struct length_rule HEIGHT = {-1000, 10000, .examples = "123m"};
static struct error error;
static double value;

static bool latitude(const char *text)
{
    return measure_latitude(support_copy(span_of_text(text)), &value, &error);
}

static bool height(const char *text)
{
    return measure_length(support_copy(span_of_text(text)), &HEIGHT, &value, &error);
}

Test(measure, every_spelling_of_a_coordinate_gives_the_same)
{
    static const char *const south[][2] = {{"-", ""},        {"\u2212", "\u00b0"}, {"", "S"},
                                           {"", "\u00b0 s"}, {"S ", ""},           {" \"-", "\" "}};
    struct random random = {1};
    for (int round = 0; round < 3000; round++) {
        unsigned e7 = (unsigned)random_below(&random, 900000000);
        const char *const *around = south[random_below(&random, COUNT(south))];
        char text[64];
        snprintf(text, sizeof text, "%s%u%c%07u%s", around[0], e7 / 10000000, ".,"[round % 2],
                 e7 % 10000000, around[1]);
        cr_assert(latitude(text) && lround(-value * 1e7) == e7, "%s", text);
    }
    cr_assert(measure_longitude(BYTES("180W"), &value, &error) && value == -180);
}

Test(measure, what_is_no_latitude_is_refused)
{
    static const char *const texts[] = {"",         "N",   "-",   "90.1", "45E",       "45.1.2",
                                        "45 27 51", "1e1", "nan", "N45S", "45,4642,9", "0x10"};
    for (size_t i = 0; i < COUNT(texts); i++)
        assert_fails(latitude(texts[i]), &error, "is not a latitude");
    assert_fails(latitude("-45S"), &error, "keep one");
}

Test(measure, lengths_need_a_unit_and_one_meaning)
{
    static const struct {
        const char *text;
        double metres;
    } cases[] = {{"0m", 0},        {"-3m", -3},           {"400ft", 121.92}, {"400 Feet", 121.92},
                 {"12,5 M", 12.5}, {"123.456m", 123.456}, {"0.125km", 125},  {".5NM", 926}};
    for (size_t i = 0; i < COUNT(cases); i++)
        cr_assert(height(cases[i].text) && fabs(value - cases[i].metres) < 1e-9, "case %zu", i);
    assert_fails(height("123"), &error, "no unit");
    assert_fails(height("0"), &error, "no unit");
    assert_fails(height("1,200ft"), &error, "could mean 1200 or 1.2");
    assert_fails(height("1.200 m"), &error, "could mean");
    assert_fails(height("11km"), &error, "not from -1000 m to 10000 m");
    assert_fails(height("12 mm"), &error, "not a length");
    assert_fails(height("m"), &error, "not a length");
}

Test(measure, damaged_text_is_refused_or_in_range)
{
    struct random random = {2};
    for (int round = 0; round < 5000; round++) {
        if (measure_latitude(support_mutate(&random, BYTES("45,4642\u00b0N")), &value, &error))
            cr_assert(fabs(value) <= 90);
        if (measure_length(support_mutate(&random, BYTES("-400.5 ft")), &HEIGHT, &value, &error))
            cr_assert(value >= HEIGHT.least && value <= HEIGHT.most);
    }
}

Test(backoff, doubles_to_its_limit_and_a_named_wait_only_lengthens_it)
{
    struct backoff backoff = {0};
    for (int try = 0; try < 12; try++) {
        micros step = try < 9 ? SECOND <<
        try : BACKOFF_LONGEST
            ;
        micros wait = backoff_next(&backoff, BACKOFF_STEADY - 1, 1);
        cr_assert(wait <= step && wait >= step * 3 / 4, "try %d", try);
    }
    cr_assert(backoff_next(&backoff, BACKOFF_STEADY, 0) <= SECOND);
    cr_assert(backoff_next(&backoff, 0, DAY) == DAY);
}
