#include "client/measure.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "base/memory.h"
#include "base/text.h"

#define QUOTED(span) (int)(span).size, (const char *)(span).data

struct number {
    double value;
    bool has_sign;
    bool may_be_grouped; // as 1,200 and 1.200, which some read as 1200
};

// Takes `word`, in either case, and the spaces after it.
static bool take(struct span *text, const char *word)
{
    size_t size = strlen(word);
    if (text->size < size || strncasecmp((const char *)text->data, word, size) != 0)
        return false;
    span_take(text, size);
    *text = text_trim(*text);
    return true;
}

static size_t take_digits(struct span *text, double *value)
{
    size_t count = 0;
    for (; text->size && isdigit(text->data[0]); count++)
        *value = *value * 10 + (*span_take(text, 1).data - '0');
    return count;
}

static bool take_number(struct span *text, struct number *number)
{
    bool negative = take(text, "-") || take(text, "\u2212") || take(text, "\u2013");
    *number = (struct number){.has_sign = negative || take(text, "+")};
    size_t whole = take_digits(text, &number->value), decimals = 0;
    bool leads_group = number->value >= 1 && whole <= 3;
    if (text->size && (text->data[0] == '.' || text->data[0] == ',')) {
        span_take(text, 1);
        decimals = take_digits(text, &number->value);
    }
    number->value /= (negative ? -1 : 1) * pow(10, (double)decimals);
    number->may_be_grouped = leads_group && decimals == 3;
    *text = text_trim(*text);
    return whole + decimals > 0 && isfinite(number->value);
}

struct axis {
    const char *name, *plus, *minus, *example;
    double most;
};

static int take_hemisphere(struct span *text, const struct axis *axis)
{
    return take(text, axis->plus) ? 1 : take(text, axis->minus) ? -1 : 0;
}

static bool measure_angle(struct span text, const struct axis *axis, double *degrees,
                          struct error *error)
{
    struct span rest = text = text_trim(text);
    struct number number;
    int hemisphere = take_hemisphere(&rest, axis);
    bool found = take_number(&rest, &number);
    if (!take(&rest, "\u00b0"))
        take(&rest, "\u00ba");
    if (!hemisphere)
        hemisphere = take_hemisphere(&rest, axis);
    if (!found || rest.size || fabs(number.value) > axis->most)
        return error_set(error, "'%.*s' is not a %s: write decimal degrees up to %.0f, such as %s",
                         QUOTED(text), axis->name, axis->most, axis->example);
    if (hemisphere && number.has_sign)
        return error_set(error, "'%.*s' has a sign and a hemisphere: keep one", QUOTED(text));
    *degrees = hemisphere < 0 ? -number.value : number.value;
    return true;
}

bool measure_latitude(struct span text, double *degrees, struct error *error)
{
    static const struct axis axis = {"latitude", "N", "S", "45.4642 or 33.8688S", 90};
    return measure_angle(text, &axis, degrees, error);
}

bool measure_longitude(struct span text, double *degrees, struct error *error)
{
    static const struct axis axis = {"longitude", "E", "W", "9.19 or 122.4194W", 180};
    return measure_angle(text, &axis, degrees, error);
}

// In metres, or 0 if it is no unit.
static double unit_size(struct span name)
{
    static const struct {
        const char *name;
        double metres;
    } units[] = {
        {"m", 1},      {"metre", 1},     {"metres", 1},       {"meter", 1},     {"meters", 1},
        {"km", 1000},  {"ft", 0.3048},   {"foot", 0.3048},    {"feet", 0.3048}, {"nm", 1852},
        {"nmi", 1852}, {"mi", 1609.344}, {"miles", 1609.344},
    };
    for (size_t i = 0; i < COUNT(units); i++) {
        struct span rest = name;
        if (take(&rest, units[i].name) && rest.size == 0)
            return units[i].metres;
    }
    return 0;
}

static bool within(const struct length_rule *rule, double metres)
{
    return metres >= rule->least && metres <= rule->most;
}

bool measure_length(struct span text, const struct length_rule *rule, double *metres,
                    struct error *error)
{
    struct span rest = text = text_trim(text);
    struct number number;
    bool found = take_number(&rest, &number);
    if (found && rest.size == 0 && !rule->bare_metres)
        return error_set(error, "'%.*s' has no unit: write it as %s", QUOTED(text), rule->examples);
    double unit = rest.size ? unit_size(rest) : 1, length = number.value * unit;
    if (!found || unit == 0)
        return error_set(error, "'%.*s' is not a length such as %s", QUOTED(text), rule->examples);
    if (number.may_be_grouped && within(rule, 1000 * length))
        return error_set(error, "'%.*s' could mean %.0f or %g: write it without three decimals",
                         QUOTED(text), 1000 * number.value, number.value);
    if (!within(rule, length))
        return error_set(error, "'%.*s' is not from %.0f m to %.0f m", QUOTED(text), rule->least,
                         rule->most);
    *metres = length;
    return true;
}
