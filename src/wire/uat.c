#include "wire/uat.h"

#include <ctype.h>
#include <math.h>
#include <sodium.h>
#include <stdlib.h>

#include "base/text.h"

enum { SHORT_DOWNLINK_SIZE = 18, LONG_DOWNLINK_SIZE = 34, MICROSECOND_DIGITS = 6 };

static bool carries(const struct observation *observation)
{
    size_t size = observation->data.size;
    if (observation->format == OBSERVATION_UAT_UP)
        return size == UAT_UPLINK_SIZE;
    return observation->format == OBSERVATION_UAT_DOWN &&
           (size == SHORT_DOWNLINK_SIZE || size == LONG_DOWNLINK_SIZE);
}

// By digits, since a double cannot be trusted with the last microsecond of a Unix time.
static uint64_t counter_of(const char *seconds)
{
    uint64_t counter = 0;
    while (isdigit((uint8_t)*seconds))
        counter = counter * 10 + (uint64_t)(*seconds++ - '0');
    seconds += *seconds == '.';
    for (int i = 0; i < MICROSECOND_DIGITS; i++)
        counter = counter * 10 + (isdigit((uint8_t)*seconds) ? (uint64_t)(*seconds++ - '0') : 0);
    return counter & ((UINT64_C(1) << 48) - 1);
}

static uint8_t signal_of(const char *rssi)
{
    char *end;
    double decibels = strtod(rssi, &end);
    if (end == rssi || isnan(decibels))
        return 0;
    return (uint8_t)lround(255 * pow(10, fmin(decibels, 0) / 20));
}

static bool parse_line(struct uat_parser *parser, struct observation *observation)
{
    struct span trimmed = text_trim((struct span){parser->line, parser->have});
    parser->line[parser->have] = 0;
    const char *line = (const char *)trimmed.data, *fields = strchr(line, ';');
    size_t size;
    if ((*line != '-' && *line != '+') || !fields ||
        sodium_hex2bin(parser->data, sizeof parser->data, line + 1, (size_t)(fields - line) - 1,
                       NULL, &size, NULL) != 0)
        return false;
    const char *time = strstr(fields, ";t="), *rssi = strstr(fields, ";rssi=");
    *observation = (struct observation){
        .format = *line == '-' ? OBSERVATION_UAT_DOWN : OBSERVATION_UAT_UP,
        .signal = rssi ? signal_of(rssi + strlen(";rssi=")) : 0,
        .counter = time ? counter_of(time + strlen(";t=")) : 0,
        .data = {parser->data, size},
    };
    return carries(observation);
}

bool uat_next(struct uat_parser *parser, struct span *input, struct observation *observation)
{
    while (input->size) {
        uint8_t byte = *span_take(input, 1).data;
        if (byte != '\n') {
            if (parser->have < UAT_MAX_LINE)
                parser->line[parser->have++] = byte;
            continue;
        }
        bool found = parser->have < UAT_MAX_LINE && parse_line(parser, observation);
        parser->have = 0;
        if (found)
            return true;
    }
    return false;
}

void uat_encode(struct buffer *out, const struct observation *observation)
{
    if (!carries(observation))
        return;
    char hex[2 * UAT_UPLINK_SIZE + 1];
    sodium_bin2hex(hex, sizeof hex, observation->data.data, observation->data.size);
    buffer_printf(out, "%c%s;", observation->format == OBSERVATION_UAT_UP ? '+' : '-', hex);
    if (observation->signal)
        buffer_printf(out, "rssi=%.2f;", 20 * log10(observation->signal / 255.0));
    buffer_printf(out, "\n");
}
