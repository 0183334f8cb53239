#include "status/rows.h"

#include <math.h>
#include <sys/param.h>

#include "base/text.h"

#define ARRIVING_WITHIN MINUTE
// A rate is only worked out when a batch comes, so that of a silent receiver would stand for ever.
#define RATE_HOLDS_FOR (10 * SECOND)

static int append(const char *text, size_t size, void *out)
{
    buffer_put(out, text, size);
    return 0;
}

void json_put(struct buffer *out, json_t *value)
{
    size_t style = JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12);
    memory_require(value && json_dump_callback(value, append, out, style) == 0);
    json_decref(value);
}

json_t *json_seconds(micros duration)
{
    return json_real(round((double)MAX(duration, 0) * 10 / SECOND) / 10);
}

bool receiver_is_arriving(const struct receiver_row *row, micros now)
{
    return row->tally.batches && now - row->tally.last_batch < ARRIVING_WITHIN;
}

double receiver_rate(const struct receiver_row *row, micros now)
{
    return now - row->tally.last_batch < RATE_HOLDS_FOR ? round(row->tally.rate * 10.0) / 10 : 0;
}

json_t *json_printable(struct span text)
{
    struct buffer safe = {0};
    text_put_printable(&safe, text);
    json_t *string = json_string((char *)safe.data);
    buffer_free(&safe);
    return string;
}

static void put_site(json_t *object, bool known, double lat, double lon)
{
    json_object_set_new(object, "lat", known ? json_real(lat) : json_null());
    json_object_set_new(object, "lon", known ? json_real(lon) : json_null());
}

static void put_count(json_t *object, const char *name, uint64_t count)
{
    json_object_set_new(object, name, json_integer((json_int_t)count));
}

json_t *receiver_public_json(const struct census *census, const struct receiver_row *row,
                             micros now)
{
    const struct receiver_tally *tally = &row->tally;
    json_t *object = json_pack("{ss sb so? sf}", "key", key_text(&row->key).text, "arriving",
                               receiver_is_arriving(row, now), "last_heard_s",
                               tally->batches ? json_seconds(now - tally->last_batch) : NULL,
                               "receptions_per_s", receiver_rate(row, now));
    put_count(object, "gaps", tally->gaps);
    put_count(object, "forks", tally->forks);
    double lat = 0, lon = 0;
    if (row->place != NOWHERE)
        public_cell_centre(public_cell(row->place), &lat, &lon);
    put_site(object, row->place != NOWHERE, lat, lon);
    json_object_set_new(object, "software",
                        row->described ? json_printable(census_software(census, row))
                                       : json_null());
    return object;
}

json_t *receiver_private_json(const struct census *census, const struct receiver_row *row,
                              micros now)
{
    json_t *object = receiver_public_json(census, row, now);
    put_site(object, row->located, row->site.lat_e7 / 1e7, row->site.lon_e7 / 1e7);
    if (row->located) {
        json_object_set_new(object, "alt_m", json_integer(row->site.alt_m));
        put_count(object, "precision_m", row->site.precision_m);
    }
    json_object_set_new(object, "clock", json_string(receiver_clock_name(row->clock)));
    json_object_set_new(object, "first_heard_s",
                        row->tally.first_heard ? json_seconds(now - row->tally.first_heard)
                                               : json_null());
    put_count(object, "batches", row->tally.batches);
    put_count(object, "receptions", row->tally.receptions);
    put_count(object, "dropped_by_feeder", row->tally.dropped);
    put_count(object, "chain_breaks", row->tally.chain_breaks);
    return object;
}

static int compare_age(const void *left, const void *right)
{
    const struct session_row *a = left, *b = right;
    return (a->opened_at > b->opened_at) - (a->opened_at < b->opened_at);
}

const struct session_row *sessions_oldest_first(const struct census *census, size_t *count)
{
    struct session_row *rows = census_sessions(census, count);
    if (*count)
        qsort(rows, *count, sizeof *rows, compare_age);
    return rows;
}

static json_t *stream_names(uint8_t streams)
{
    static const char *const names[] = {"raw", "dedup", "positions"};
    json_t *list = json_array();
    for (size_t bit = 0; bit < COUNT(names); bit++) {
        if (streams >> bit & 1)
            json_array_append_new(list, json_string(names[bit]));
    }
    return list;
}

json_t *session_public_json(const struct session_row *row, micros now)
{
    bool tally = row->framing == FRAMING_NOISE;
    const char *role = row->framing == FRAMING_BEAST ? "beast" : "capture";
    json_t *object =
        json_pack("{ss? ss so so}", "key", tally ? key_text(&row->peer.key).text : NULL, "role",
                  tally ? role_name(row->peer.role) : role, "connected_s",
                  json_seconds(now - row->opened_at), "streams", stream_names(row->streams));
    put_count(object, "received_bytes", row->received_bytes);
    put_count(object, "sent_bytes", row->sent_bytes);
    put_count(object, "lag_ms", (uint64_t)(row->lag / MILLISECOND));
    return object;
}

json_t *session_private_json(const struct session_row *row, micros now)
{
    json_t *object = session_public_json(row, now);
    json_object_set_new(object, "address",
                        json_string(address_port_text(&row->peer.address, row->peer.port).text));
    return object;
}
