#include "wire/positions.h"

bool positions_decode(const struct form *form, struct positions *positions)
{
    struct reader reader = {form->content};
    positions->issued_ms = reader_be(&reader, 8);
    positions->count = (uint32_t)reader_be(&reader, 4);
    positions->fixes = reader.rest.data;
    return form->kind == RECORD_POSITIONS && form->format == FORM_FORMAT && !reader.truncated &&
           positions->count <= reader.rest.size / FIX_SIZE;
}

struct fix positions_fix(const struct positions *positions, size_t index)
{
    struct reader reader = {{positions->fixes + index * FIX_SIZE, FIX_SIZE}};
    struct fix fix;
    fix.address = (uint32_t)reader_be(&reader, 4);
    fix.time_ms = reader_be(&reader, 8);
    fix.lat_e7 = (int32_t)reader_be(&reader, 4);
    fix.lon_e7 = (int32_t)reader_be(&reader, 4);
    fix.alt_ft = (int32_t)reader_be(&reader, 4);
    fix.sigma_m = (uint32_t)reader_be(&reader, 4);
    fix.receivers = (uint16_t)reader_be(&reader, 2);
    return fix;
}

void positions_encode(struct buffer *out, uint64_t issued_ms, const struct fix *fixes, size_t count,
                      struct chain *chain, const struct identity *signer)
{
    size_t start = chain_begin(chain, out, RECORD_POSITIONS, &signer->key);
    buffer_put_be(out, 8, issued_ms);
    buffer_put_be(out, 4, count);
    for (size_t i = 0; i < count; i++) {
        buffer_put_be(out, 4, fixes[i].address);
        buffer_put_be(out, 8, fixes[i].time_ms);
        buffer_put_be(out, 4, (uint32_t)fixes[i].lat_e7);
        buffer_put_be(out, 4, (uint32_t)fixes[i].lon_e7);
        buffer_put_be(out, 4, (uint32_t)fixes[i].alt_ft);
        buffer_put_be(out, 4, fixes[i].sigma_m);
        buffer_put_be(out, 2, fixes[i].receivers);
    }
    chain_end(chain, out, start, signer);
}
