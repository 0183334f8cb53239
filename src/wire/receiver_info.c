#include "wire/receiver_info.h"

const char *receiver_clock_name(uint8_t clock)
{
    static const char *const names[] = {"unknown", "dump1090", "beast", "radarcape_12mhz",
                                        "radarcape_gps"};
    return clock < RECEIVER_CLOCK_END ? names[clock] : "other";
}

bool receiver_info_decode(const struct form *form, struct receiver_info *info)
{
    struct reader reader = {form->content};
    *info = (struct receiver_info){.issued_ms = reader_be(&reader, 8)};
    info->located = reader_be(&reader, 1) != 0;
    if (info->located) {
        info->site.lat_e7 = (int32_t)reader_be(&reader, 4);
        info->site.lon_e7 = (int32_t)reader_be(&reader, 4);
        info->site.alt_m = (int32_t)reader_be(&reader, 4);
        info->site.precision_m = (uint32_t)reader_be(&reader, 4);
    }
    info->clock = (uint8_t)reader_be(&reader, 1);
    info->software.size = reader_be(&reader, 1);
    info->software.data = reader_bytes(&reader, info->software.size);
    info->relay_count = (uint8_t)reader_be(&reader, 1);
    info->relays = (const struct key *)reader_bytes(&reader, info->relay_count * (size_t)KEY_SIZE);
    return form->kind == RECORD_RECEIVER_INFO && form->format == FORM_FORMAT && !reader.truncated;
}

void receiver_info_encode(struct buffer *out, const struct receiver_info *info,
                          const struct identity *signer)
{
    size_t start = form_begin(out, RECORD_RECEIVER_INFO, &signer->key);
    buffer_put_be(out, 8, info->issued_ms);
    buffer_put_be(out, 1, info->located);
    if (info->located) {
        buffer_put_be(out, 4, (uint32_t)info->site.lat_e7);
        buffer_put_be(out, 4, (uint32_t)info->site.lon_e7);
        buffer_put_be(out, 4, (uint32_t)info->site.alt_m);
        buffer_put_be(out, 4, info->site.precision_m);
    }
    buffer_put_be(out, 1, info->clock);
    buffer_put_be(out, 1, info->software.size);
    buffer_put(out, info->software.data, info->software.size);
    buffer_put_be(out, 1, info->relay_count);
    buffer_put(out, info->relays, info->relay_count * (size_t)KEY_SIZE);
    form_end(out, start, signer);
}
