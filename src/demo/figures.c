#include "demo/figures.h"

#include <inttypes.h>

#include "base/memory.h"

enum { AIRCRAFT_SHOWN = 4 };
#define SIGHTING_LIFETIME (10 * SECOND)

void figures_init(struct figures *figures, const struct sky *sky)
{
    *figures = (struct figures){sky, checker_new(), .viewed_at = clock_now()};
    figures->sightings = memory_zeroed(sky->plan.flight_count, sizeof(struct sighting));
}

void figures_free(struct figures *figures)
{
    if (figures->checker)
        checker_free(figures->checker);
    free(figures->sightings);
}

static void take_fix(struct figures *figures, struct fix fix)
{
    const struct sky *sky = figures->sky;
    const struct flight *flight = sky_flight(sky, fix.address);
    double time = (double)fix.time_ms / 1000 - (double)sky->plan.start / SECOND;
    if (!flight || time < 0)
        return;
    struct geodetic truth = flight_at(flight, time).place;
    struct geodetic found = {fix.lat_e7 * 1e-7, fix.lon_e7 * 1e-7, truth.height};
    figures->sightings[flight - sky->flights] =
        (struct sighting){fix, ecef_distance(ecef_from_geodetic(truth), ecef_from_geodetic(found))};
}

static void take_checked(struct figures *figures, const struct checked *checked)
{
    struct findings found = findings_of(checked);
    struct positions positions;
    findings_add(&figures->total, &found);
    figures->signatures += checked->verdict != VERDICT_UNSIGNED;
    if (checked->form.kind == RECORD_BATCH)
        findings_add(&figures->raw, &found);
    else if (checked->form.kind == RECORD_RELAY_BATCH)
        findings_add(&figures->dedup, &found);
    else if (found.counts[FINDING_FIXES] && positions_decode(&checked->form, &positions))
        for (size_t i = 0; i < positions.count; i++)
            take_fix(figures, positions_fix(&positions, i));
}

void figures_take(struct figures *figures, struct span records)
{
    struct capture_entry entries[CHECKER_GROUP];
    struct checked results[CHECKER_GROUP];
    for (size_t count; (count = checker_gather(&records, 0, entries, CHECKER_GROUP));) {
        checker_check(figures->checker, entries, count, results);
        for (size_t i = 0; i < count; i++)
            take_checked(figures, &results[i]);
    }
}

static bool is_current(const struct sighting *sighting)
{
    return clock_unix() - (micros)sighting->fix.time_ms * MILLISECOND < SIGHTING_LIFETIME;
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void put_positions(const struct figures *figures, struct buffer *out)
{
    size_t count = 0, flights = figures->sky->plan.flight_count;
    double *errors = memory_zeroed(flights, sizeof *errors);
    for (size_t i = 0; i < flights; i++) {
        if (is_current(&figures->sightings[i]))
            errors[count++] = figures->sightings[i].error;
    }
    qsort(errors, count, sizeof *errors, compare_doubles);
    if (count)
        buffer_printf(out, "%zu aircraft located by MLAT, median error %.0f m", count,
                      errors[count / 2]);
    else
        buffer_printf(out, "no MLAT fix yet");
    free(errors);
}

static void put_checks(const struct figures *figures, struct buffer *out)
{
    struct findings faults;
    buffer_printf(out, "%" PRIu64 " signatures checked, ", figures->signatures);
    if (findings_faults(&figures->total, &faults))
        findings_describe(&faults, out);
    else
        buffer_printf(out, "all valid");
    buffer_printf(out, ", %" PRIu64 " batches missing", figures->total.counts[FINDING_MISSING]);
}

struct rates {
    double batches, receptions, messages;
};

static struct rates take_rates(struct figures *figures)
{
    micros now = clock_now();
    // Batches come on the second, so dividing by anything but whole seconds only adds jitter.
    double seconds = fmax(1, round((double)(now - figures->viewed_at) / SECOND));
    struct rates rates = {(double)figures->raw.counts[FINDING_BATCHES] / seconds,
                          (double)figures->raw.counts[FINDING_RECEPTIONS] / seconds,
                          (double)figures->dedup.counts[FINDING_RECEPTIONS] / seconds};
    figures->raw = figures->dedup = (struct findings){0};
    figures->viewed_at = now;
    return rates;
}

static void put_aircraft(const struct figures *figures, struct buffer *out)
{
    for (size_t i = 0, shown = 0; i < figures->sky->plan.flight_count && shown < AIRCRAFT_SHOWN;
         i++) {
        const struct fix *fix = &figures->sightings[i].fix;
        if (!is_current(&figures->sightings[i]))
            continue;
        buffer_printf(out, "  %06x        %8.4f %9.4f", fix->address, fix->lat_e7 * 1e-7,
                      fix->lon_e7 * 1e-7);
        if (fix->alt_ft != FIX_NO_ALTITUDE)
            buffer_printf(out, " %6d ft", fix->alt_ft);
        buffer_printf(out, " %3u receivers %4.0f m off\n", fix->receivers,
                      figures->sightings[i].error);
        shown++;
    }
}

void figures_put_panel(struct figures *figures, size_t receivers, struct buffer *out)
{
    struct rates rates = take_rates(figures);
    buffer_printf(out, "Feeders          %zu simulated, under %zu aircraft\n", receivers,
                  figures->sky->plan.flight_count);
    buffer_printf(out, "Raw stream       %.0f receptions/s in %.0f signed batches/s\n",
                  rates.receptions, rates.batches);
    buffer_printf(out, "Deduplicated     %.0f messages/s\nSubscriber       ", rates.messages);
    put_checks(figures, out);
    buffer_printf(out, "\nPositions        ");
    put_positions(figures, out);
    buffer_printf(out, "\n");
    put_aircraft(figures, out);
}

void figures_put_line(struct figures *figures, size_t receivers, struct buffer *out)
{
    struct rates rates = take_rates(figures);
    buffer_printf(out, "%zu feeders, %.0f batches/s, %.0f receptions/s, %.0f/s deduplicated; ",
                  receivers, rates.batches, rates.receptions, rates.messages);
    put_checks(figures, out);
    buffer_printf(out, "; ");
    put_positions(figures, out);
    buffer_printf(out, "\n");
}
