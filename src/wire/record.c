#include "wire/record.h"

#include <sys/param.h>

const char *role_name(uint8_t role)
{
    static const char *const names[] = {"other", "feeder", "subscriber", "relay", "mlat"};
    return names[role < ROLE_END ? role : 0];
}

const char *goodbye_reason_name(uint8_t reason)
{
    static const char *const names[] = {"other",   "version",  "full",       "leaving",
                                        "refused", "protocol", "fell behind"};
    return names[reason < GOODBYE_END ? reason : 0];
}

bool record_next(struct span *rest, struct record *record)
{
    struct reader reader = {*rest};
    record->kind = (uint8_t)reader_be(&reader, 1);
    record->body.size = reader_be(&reader, 2);
    record->body.data = reader_bytes(&reader, record->body.size);
    if (!reader.truncated)
        *rest = reader.rest;
    return !reader.truncated;
}

size_t record_begin(struct buffer *out, uint8_t kind)
{
    buffer_extend(out, RECORD_HEADER_SIZE)[0] = kind;
    return out->size - RECORD_HEADER_SIZE;
}

void record_end(struct buffer *out, size_t start)
{
    store_be(out->data + start + 1, 2, out->size - start - RECORD_HEADER_SIZE);
}

static uint32_t read_wait(struct reader *reader)
{
    uint64_t wait_s = reader_be(reader, 4);
    return (uint32_t)MIN(wait_s, (uint64_t)(DAY / SECOND));
}

static struct span read_hint(struct reader *reader, const uint8_t **key)
{
    *key = reader_bytes(reader, KEY_SIZE);
    size_t size = reader_be(reader, 1);
    return (struct span){reader_bytes(reader, size), size};
}

static bool read_hints(struct reader *reader, struct hints *hints)
{
    const uint8_t *key;
    hints->count = (uint8_t)reader_be(reader, 1);
    hints->rest = reader->rest;
    for (unsigned i = 0; i < hints->count; i++)
        read_hint(reader, &key);
    return !reader->truncated;
}

bool hints_next(struct hints *hints, struct contact *contact)
{
    while (hints->count) {
        struct reader reader = {hints->rest};
        const uint8_t *key;
        struct span place = read_hint(&reader, &key);
        if (reader.truncated)
            return false;
        *hints = (struct hints){hints->count - 1, reader.rest};

        char text[UINT8_MAX + 1] = {0};
        struct error ignored;
        memcpy(text, place.data, place.size);
        memcpy(contact->key.bytes, key, KEY_SIZE);
        if (strlen(text) == place.size && endpoint_parse(text, 0, &contact->endpoint, &ignored) &&
            contact->endpoint.host[0])
            return true;
    }
    return false;
}

bool hello_decode(struct span body, struct hello *hello)
{
    struct reader reader = {body};
    hello->lowest = (uint16_t)reader_be(&reader, 2);
    hello->highest = (uint16_t)reader_be(&reader, 2);
    hello->role = (uint8_t)reader_be(&reader, 1);
    return !reader.truncated;
}

bool welcome_decode(struct span body, uint16_t *version)
{
    struct reader reader = {body};
    *version = (uint16_t)reader_be(&reader, 2);
    return !reader.truncated;
}

bool redirect_decode(struct span body, struct redirect *redirect)
{
    struct reader reader = {body};
    redirect->wait_s = read_wait(&reader);
    return read_hints(&reader, &redirect->hints);
}

bool relay_list_decode(struct span body, struct hints *hints)
{
    return read_hints(&(struct reader){body}, hints);
}

bool rate_limit_decode(struct span body, struct rate_limit *limit)
{
    struct reader reader = {body};
    limit->bytes_per_s = (uint32_t)reader_be(&reader, 4);
    limit->burst = (uint32_t)reader_be(&reader, 4);
    return !reader.truncated;
}

bool goodbye_decode(struct span body, struct goodbye *goodbye)
{
    struct reader reader = {body};
    goodbye->reason = (uint8_t)reader_be(&reader, 1);
    goodbye->wait_s = read_wait(&reader);
    return !reader.truncated;
}

bool subscribe_decode(struct span body, struct subscribe *subscribe)
{
    struct reader reader = {body};
    subscribe->streams = (uint8_t)reader_be(&reader, 1);
    subscribe->count = (uint16_t)reader_be(&reader, 2);
    if (subscribe->count > MAX_CELLS)
        return false;
    for (unsigned i = 0; i < subscribe->count; i++)
        subscribe->cells[i] = reader_be(&reader, 8);
    return !reader.truncated;
}

void hello_encode(struct buffer *out, struct hello hello)
{
    size_t start = record_begin(out, RECORD_HELLO);
    buffer_put_be(out, 2, hello.lowest);
    buffer_put_be(out, 2, hello.highest);
    buffer_put_be(out, 1, hello.role);
    record_end(out, start);
}

void welcome_encode(struct buffer *out, uint16_t version)
{
    size_t start = record_begin(out, RECORD_WELCOME);
    buffer_put_be(out, 2, version);
    record_end(out, start);
}

void heartbeat_encode(struct buffer *out)
{
    record_end(out, record_begin(out, RECORD_HEARTBEAT));
}

static void put_hints(struct buffer *out, const struct contact *relays, size_t count)
{
    count = MIN(count, MAX_HINTS);
    buffer_put_be(out, 1, count);
    for (size_t i = 0; i < count; i++) {
        struct address_text place = endpoint_text(&relays[i].endpoint);
        size_t size = strnlen(place.text, UINT8_MAX);
        buffer_put(out, &relays[i].key, KEY_SIZE);
        buffer_put_be(out, 1, size);
        buffer_put(out, place.text, size);
    }
}

void redirect_encode(struct buffer *out, uint32_t wait_s, const struct contact *relays,
                     size_t count)
{
    size_t start = record_begin(out, RECORD_REDIRECT);
    buffer_put_be(out, 4, wait_s);
    put_hints(out, relays, count);
    record_end(out, start);
}

void relay_list_encode(struct buffer *out, const struct contact *relays, size_t count)
{
    size_t start = record_begin(out, RECORD_RELAY_LIST);
    put_hints(out, relays, count);
    record_end(out, start);
}

void rate_limit_encode(struct buffer *out, struct rate_limit limit)
{
    size_t start = record_begin(out, RECORD_RATE_LIMIT);
    buffer_put_be(out, 4, limit.bytes_per_s);
    buffer_put_be(out, 4, limit.burst);
    record_end(out, start);
}

void goodbye_encode(struct buffer *out, struct goodbye goodbye)
{
    size_t start = record_begin(out, RECORD_GOODBYE);
    buffer_put_be(out, 1, goodbye.reason);
    buffer_put_be(out, 4, goodbye.wait_s);
    record_end(out, start);
}

void subscribe_encode(struct buffer *out, const struct subscribe *subscribe)
{
    size_t start = record_begin(out, RECORD_SUBSCRIBE);
    buffer_put_be(out, 1, subscribe->streams);
    buffer_put_be(out, 2, subscribe->count);
    for (unsigned i = 0; i < subscribe->count; i++)
        buffer_put_be(out, 8, subscribe->cells[i]);
    record_end(out, start);
}
