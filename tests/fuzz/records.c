// A message of records: each goes to its decoder, and a chained form to a replay window.
#include "fuzz.h"
#include "wire/batch.h"
#include "wire/positions.h"
#include "wire/receiver_info.h"
#include "wire/window.h"

static struct buffer out;

// What was just encoded is how the body begins.
static void require_encoded(struct span body)
{
    struct span encoded = buffer_span(&out);
    span_take(&encoded, RECORD_HEADER_SIZE);
    require(span_equal(encoded, span_take(&body, encoded.size)));
    out.size = 0;
}

static void read_hints(struct hints hints)
{
    for (struct contact contact, again; hints_next(&hints, &contact);) {
        struct hints written;
        relay_list_encode(&out, &contact, 1);
        struct span body = {out.data + RECORD_HEADER_SIZE, out.size - RECORD_HEADER_SIZE};
        require(relay_list_decode(body, &written) && hints_next(&written, &again) &&
                contact_equal(&contact, &again));
        out.size = 0;
    }
}

static void read_unsigned(struct record record)
{
    struct span body = record.body;
    uint16_t version;
    struct hello hello;
    struct rate_limit limit;
    struct subscribe subscribe;
    struct goodbye goodbye;
    struct redirect redirect;
    if (record.kind == RECORD_HELLO && hello_decode(body, &hello))
        hello_encode(&out, hello);
    if (record.kind == RECORD_WELCOME && welcome_decode(body, &version))
        welcome_encode(&out, version);
    if (record.kind == RECORD_RATE_LIMIT && rate_limit_decode(body, &limit))
        rate_limit_encode(&out, limit);
    if (record.kind == RECORD_SUBSCRIBE && subscribe_decode(body, &subscribe))
        subscribe_encode(&out, &subscribe);
    require_encoded(body);
    if (record.kind == RECORD_GOODBYE && goodbye_decode(body, &goodbye))
        require(goodbye.wait_s <= DAY / SECOND && *goodbye_reason_name(goodbye.reason));
    if ((record.kind == RECORD_REDIRECT && redirect_decode(body, &redirect)) ||
        (record.kind == RECORD_RELAY_LIST && relay_list_decode(body, &redirect.hints)))
        read_hints(redirect.hints);
}

static void read_content(const struct form *form)
{
    const uint8_t *end = form->content.data + form->content.size;
    struct batch batch;
    struct receiver_info info;
    struct positions positions;
    if (batch_decode(form, &batch)) {
        struct span packed = batch.observations;
        bool whole = batch_is_whole(batch);
        record_begin(&out, form->kind);
        for (struct observation observation; batch_next(&batch, &observation);)
            observation_encode(&out, &observation);
        require(whole == (batch.count == 0));
        require_encoded(packed);
    }
    if (receiver_info_decode(form, &info))
        require((const uint8_t *)(info.relays + info.relay_count) <= end &&
                *receiver_clock_name(info.clock));
    if (positions_decode(form, &positions) && positions.count) {
        require(positions.fixes + (size_t)positions.count * FIX_SIZE <= end);
        positions_fix(&positions, positions.count - 1);
    }
}

// The signature stands in for the identity.
static void offer_twice(struct window *window, const struct form *form)
{
    const uint8_t *identity = form_signature(form).signature;
    enum window_verdict first = window_offer(window, form, identity).verdict;
    enum window_verdict second = window_offer(window, form, identity).verdict;
    require(second == (first == WINDOW_ACCEPTED ? WINDOW_DUPLICATE : first));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct span rest = {data, size};
    struct window window = {0};
    for (struct record record; record_next(&rest, &record);) {
        struct form form;
        read_unsigned(record);
        if (form_decode(record, &form)) {
            read_content(&form);
            offer_twice(&window, &form);
        }
    }
    return 0;
}
