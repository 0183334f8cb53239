#include "sub/format.h"

#include <strings.h>
#include <sys/param.h>

#include "base/memory.h"
#include "client/json.h"
#include "wire/beast.h"
#include "wire/uat.h"

enum { RECEPTIONS = STREAM_RAW | STREAM_DEDUP, EVERYTHING = RECEPTIONS | STREAM_POSITIONS };
#define END_OF_YEAR_9999_MS UINT64_C(253402300799999)

static void put_json(struct buffer *out, const struct capture_entry *entry, const struct form *form)
{
    json_put_form(out, form, entry->arrival_us);
}

static void put_observations(struct buffer *out, const struct form *form,
                             void (*encode)(struct buffer *, const struct observation *))
{
    struct batch batch;
    if (!batch_decode(form, &batch) || !batch_is_whole(batch))
        return;
    for (struct observation observation; batch_next(&batch, &observation);)
        encode(out, &observation);
}

static void avr_encode(struct buffer *out, const struct observation *observation)
{
    if (!beast_carries(observation))
        return;
    uint8_t *at = buffer_extend(out, 2 * observation->data.size + strlen("*;\n"));
    *at++ = '*';
    for (size_t i = 0; i < observation->data.size; i++) {
        *at++ = "0123456789ABCDEF"[observation->data.data[i] >> 4];
        *at++ = "0123456789ABCDEF"[observation->data.data[i] & 15];
    }
    at[0] = ';';
    at[1] = '\n';
}

static void put_beast(struct buffer *out, const struct capture_entry *entry,
                      const struct form *form)
{
    (void)entry;
    put_observations(out, form, beast_encode);
}

static void put_avr(struct buffer *out, const struct capture_entry *entry, const struct form *form)
{
    (void)entry;
    put_observations(out, form, avr_encode);
}

static void put_uat(struct buffer *out, const struct capture_entry *entry, const struct form *form)
{
    (void)entry;
    put_observations(out, form, uat_encode);
}

// Two fields, the date and the time, in UTC.
static void put_sbs_time(struct buffer *out, uint64_t unix_ms)
{
    unix_ms = MIN(unix_ms, END_OF_YEAR_9999_MS);
    time_t seconds = (time_t)(unix_ms / 1000);
    char text[32];
    strftime(text, sizeof text, "%Y/%m/%d,%T", gmtime_r(&seconds, &(struct tm){0}));
    buffer_printf(out, "%s.%03u,", text, (unsigned)(unix_ms % 1000));
}

// readsb takes only MSG lines of 22 fields. On its MLAT port it reads the 19th as the number of
// receivers and the 20th as the error.
static void put_sbs_fix(struct buffer *out, const struct fix *fix, uint64_t arrival_us)
{
    if (fix->address >> 24 || llabs(fix->lat_e7) > 900000000 || llabs(fix->lon_e7) > 1800000000)
        return;
    buffer_printf(out, "MSG,3,1,1,%06X,1,", fix->address);
    put_sbs_time(out, fix->time_ms);
    put_sbs_time(out, arrival_us / MILLISECOND);
    buffer_printf(out, ",");
    if (fix->alt_ft != FIX_NO_ALTITUDE)
        buffer_printf(out, "%d", fix->alt_ft);
    buffer_printf(out, ",,,%.6f,%.6f,,,%u,%u,,\r\n", fix->lat_e7 * 1e-7, fix->lon_e7 * 1e-7,
                  fix->receivers, fix->sigma_m);
}

static void put_sbs(struct buffer *out, const struct capture_entry *entry, const struct form *form)
{
    struct positions positions;
    if (!positions_decode(form, &positions))
        return;
    for (size_t i = 0; i < positions.count; i++) {
        struct fix fix = positions_fix(&positions, i);
        put_sbs_fix(out, &fix, entry->arrival_us);
    }
}

static void put_capture(struct buffer *out, const struct capture_entry *entry,
                        const struct form *form)
{
    (void)form;
    capture_encode(out, entry);
}

const struct format *format_named(const char *name)
{
    static const struct format formats[] = {
        {"json", EVERYTHING, .put = put_json},
        {"beast", RECEPTIONS, true, put_beast, .put_keep_alive = beast_encode_keep_alive},
        {"avr", RECEPTIONS, .put = put_avr},
        {"uat", RECEPTIONS, .put = put_uat},
        {"sbs", STREAM_POSITIONS, .put = put_sbs},
        {"capture", EVERYTHING, true, put_capture, capture_encode_header, .keeps_faulty = true},
    };
    for (size_t i = 0; i < COUNT(formats); i++) {
        if (strcasecmp(name, formats[i].name) == 0)
            return &formats[i];
    }
    return NULL;
}
