#include "wire/capture.h"

enum { MAGIC_SIZE = 7, VERSION = 1 };
static const uint8_t HEADER[CAPTURE_HEADER_SIZE] = {'T', 'A', 'L', 'Y', 'C', 'A', 'P', VERSION};

bool capture_recognise(struct span start)
{
    return start.size >= CAPTURE_HEADER_SIZE && memcmp(start.data, HEADER, MAGIC_SIZE) == 0;
}

bool capture_decode_header(struct span *rest, struct error *error)
{
    if (!capture_recognise(*rest))
        return error_set(error, "not a capture: it does not begin with TALYCAP");
    if (rest->data[MAGIC_SIZE] != VERSION)
        return error_set(error, "a capture of version %u, which needs a newer tallyho",
                         rest->data[MAGIC_SIZE]);
    span_take(rest, CAPTURE_HEADER_SIZE);
    return true;
}

bool capture_next(struct span *rest, struct capture_entry *entry)
{
    struct reader reader = {*rest};
    entry->arrival_us = reader_be(&reader, 8);
    if (reader.truncated || !record_next(&reader.rest, &entry->record))
        return false;
    *rest = reader.rest;
    return true;
}

void capture_encode_header(struct buffer *out)
{
    buffer_put(out, HEADER, sizeof HEADER);
}

void capture_encode(struct buffer *out, const struct capture_entry *entry)
{
    buffer_put_be(out, 8, entry->arrival_us);
    size_t start = record_begin(out, entry->record.kind);
    buffer_put(out, entry->record.body.data, entry->record.body.size);
    record_end(out, start);
}
