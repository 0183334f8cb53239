#include "client/json.h"

#include <inttypes.h>

#include "base/text.h"
#include "wire/batch.h"
#include "wire/receiver_info.h"

// Observations come by the million, and printf would take most of the time.
static char *write_number(char *at, uint64_t number)
{
    char digits[20], *first = digits + sizeof digits;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    return mempcpy(at, first, (size_t)(digits + sizeof digits - first));
}

static char *write_hex(char *at, struct span bytes)
{
    for (size_t i = 0; i < bytes.size; i++) {
        *at++ = "0123456789abcdef"[bytes.data[i] >> 4];
        *at++ = "0123456789abcdef"[bytes.data[i] & 15];
    }
    return at;
}

static char *write_format(char *at, uint8_t format)
{
    switch (format) {
    case OBSERVATION_MODE_AC:
        return stpcpy(at, "mode_ac");
    case OBSERVATION_SHORT:
        return stpcpy(at, "mode_s_short");
    case OBSERVATION_LONG:
        return stpcpy(at, "mode_s_long");
    case OBSERVATION_UAT_DOWN:
        return stpcpy(at, "uat_down");
    case OBSERVATION_UAT_UP:
        return stpcpy(at, "uat_up");
    default:
        return write_hex(stpcpy(at, "other_"), (struct span){&format, 1});
    }
}

static void put_observation(struct buffer *out, const struct observation *observation, bool last)
{
    enum { ROOM_FOR_THE_REST = 128 };
    char *start = (char *)buffer_reserve(out, ROOM_FOR_THE_REST + 2 * observation->data.size);
    char *at = write_format(stpcpy(start, "{\"format\":\""), observation->format);
    at = write_number(stpcpy(at, "\",\"counter\":"), observation->counter);
    at = write_number(stpcpy(at, ",\"signal\":"), observation->signal);
    at = write_hex(stpcpy(at, ",\"data\":\""), observation->data);
    at = stpcpy(at, "\"},");
    out->size += (size_t)(at - start) - last;
}

void json_put_text(struct buffer *out, struct span text)
{
    struct buffer printable = {0};
    text_put_printable(&printable, text);
    buffer_put(out, "\"", 1);
    for (size_t i = 0; i < printable.size; i++) {
        if (printable.data[i] == '"' || printable.data[i] == '\\')
            buffer_put(out, "\\", 1);
        buffer_put(out, &printable.data[i], 1);
    }
    buffer_put(out, "\"", 1);
    buffer_free(&printable);
}

static void put_head(struct buffer *out, const struct form *form, uint64_t arrival_us)
{
    static const char *const types[] = {[RECORD_BATCH] = "batch",
                                        [RECORD_RECEIVER_INFO] = "receiver",
                                        [RECORD_RELAY_BATCH] = "relay_batch",
                                        [RECORD_POSITIONS] = "positions"};
    buffer_printf(out, "{\"type\":\"%s\",\"key\":\"%s\",\"arrival_us\":%" PRIu64, types[form->kind],
                  key_text(form->key).text, arrival_us);
    // As text, since most readers of JSON round a number of 64 bits.
    if (form->kind != RECORD_RECEIVER_INFO)
        buffer_printf(out, ",\"boot\":\"%016" PRIx64 "\",\"sequence\":%" PRIu64, form->boot,
                      form->sequence);
}

static void put_batch(struct buffer *out, struct batch batch)
{
    buffer_printf(out, ",\"epoch\":%u,\"wall_ms\":%" PRIu64 ",\"dropped\":%u,\"observations\":[",
                  batch.epoch, batch.wall_ms, batch.dropped);
    for (struct observation observation; batch_next(&batch, &observation);)
        put_observation(out, &observation, batch.count == 0);
    buffer_put(out, "]", 1);
}

static void put_receiver(struct buffer *out, const struct receiver_info *info)
{
    const struct site *site = &info->site;
    buffer_printf(out, ",\"issued_ms\":%" PRIu64 ",\"site\":", info->issued_ms);
    if (info->located)
        buffer_printf(out, "{\"lat\":%.7f,\"lon\":%.7f,\"alt_m\":%d,\"precision_m\":%u}",
                      site->lat_e7 * 1e-7, site->lon_e7 * 1e-7, site->alt_m, site->precision_m);
    else
        buffer_printf(out, "null");
    buffer_printf(out, ",\"clock\":\"%s\",\"software\":", receiver_clock_name(info->clock));
    json_put_text(out, info->software);
    buffer_printf(out, ",\"relays\":[");
    for (size_t i = 0; i < info->relay_count; i++)
        buffer_printf(out, "%s\"%s\"", i ? "," : "", key_text(&info->relays[i]).text);
    buffer_put(out, "]", 1);
}

static void put_unread(struct buffer *out, const struct form *form)
{
    buffer_printf(out, ",\"format\":%u,\"unread\":\"", form->format);
    write_hex((char *)buffer_extend(out, 2 * form->content.size), form->content);
    buffer_put(out, "\"", 1);
}

void json_put_fix(struct buffer *out, const struct fix *fix)
{
    buffer_printf(out, "{\"address\":\"%06x\",\"time_ms\":%" PRIu64 ",\"lat\":%.7f,\"lon\":%.7f",
                  fix->address, fix->time_ms, fix->lat_e7 * 1e-7, fix->lon_e7 * 1e-7);
    if (fix->alt_ft == FIX_NO_ALTITUDE)
        buffer_printf(out, ",\"alt_ft\":null");
    else
        buffer_printf(out, ",\"alt_ft\":%d", fix->alt_ft);
    buffer_printf(out, ",\"sigma_m\":%u,\"receivers\":%u}\n", fix->sigma_m, fix->receivers);
}

void json_put_form(struct buffer *out, const struct form *form, uint64_t arrival_us)
{
    struct batch batch;
    struct receiver_info info;
    struct positions positions;
    if (positions_decode(form, &positions)) {
        for (size_t i = 0; i < positions.count; i++) {
            struct fix fix = positions_fix(&positions, i);
            json_put_fix(out, &fix);
        }
        return;
    }
    put_head(out, form, arrival_us);
    if (batch_decode(form, &batch) && batch_is_whole(batch))
        put_batch(out, batch);
    else if (receiver_info_decode(form, &info))
        put_receiver(out, &info);
    else
        put_unread(out, form);
    buffer_put(out, "}\n", 2);
}
