#include "wire/record.h"
#include "support.h"

static struct buffer out;

// Checks the record just encoded against `hex`, and returns its body.
static struct span encoded(const char *hex)
{
    struct span rest = support_copy(buffer_span(&out));
    assert_bytes(rest, support_unhex(hex));
    out.size = 0;
    struct record record;
    cr_assert(record_next(&rest, &record) && rest.size == 0);
    return record.body;
}

Test(record, hello_welcome_and_heartbeat)
{
    struct hello hello;
    hello_encode(&out, (struct hello){1, 0x0203, ROLE_MLAT});
    cr_assert(hello_decode(encoded("01 0005 0001 0203 04"), &hello));
    cr_assert(hello.lowest == 1 && hello.highest == 0x0203 && hello.role == ROLE_MLAT);
    uint16_t version;
    welcome_encode(&out, 0x0102);
    cr_assert(welcome_decode(encoded("02 0002 0102"), &version) && version == 0x0102);
    heartbeat_encode(&out);
    encoded("05 0000");
}

Test(record, rate_limit_and_goodbye)
{
    struct rate_limit limit;
    rate_limit_encode(&out, (struct rate_limit){0x01020304, UINT32_MAX});
    cr_assert(rate_limit_decode(encoded("08 0008 01020304 ffffffff"), &limit));
    cr_assert(limit.bytes_per_s == 0x01020304 && limit.burst == UINT32_MAX);
    struct goodbye goodbye;
    goodbye_encode(&out, (struct goodbye){GOODBYE_FELL_BEHIND, 300});
    cr_assert(goodbye_decode(encoded("09 0005 06 0000012c"), &goodbye));
    cr_assert(goodbye.reason == GOODBYE_FELL_BEHIND && goodbye.wait_s == 300);
}

Test(record, a_wait_counts_for_at_most_a_day)
{
    struct goodbye goodbye;
    struct redirect redirect;
    cr_assert(goodbye_decode(support_unhex("02 00015181"), &goodbye) && goodbye.wait_s == 86400);
    cr_assert(redirect_decode(support_unhex("ffffffff 00"), &redirect) && redirect.wait_s == 86400);
}

Test(record, subscribe_holds_at_most_64_cells)
{
    struct subscribe read;
    subscribe_encode(&out, &(struct subscribe){STREAM_RAW | STREAM_POSITIONS, 2, {7, UINT64_MAX}});
    cr_assert(
        subscribe_decode(encoded("0a 0013 05 0002 0000000000000007 ffffffffffffffff"), &read));
    cr_assert(read.streams == 5 && read.count == 2 && read.cells[0] == 7);
    uint8_t body[3 + 8 * 65] = {STREAM_RAW, 0, 64};
    cr_assert(subscribe_decode((struct span){body, sizeof body}, &read));
    body[2] = 65;
    cr_assert_not(subscribe_decode((struct span){body, sizeof body}, &read));
}

#define KEY "ab00000000000000 0000000000000000 0000000000000000 0000000000000000"

Test(record, redirect_and_relay_list)
{
    struct contact relays[] = {{{"a", 1}, {{0xab}}}, {{"::1", 2}, {{0xab}}}}, read;
    struct redirect redirect;
    redirect_encode(&out, 9, relays, 1);
    cr_assert(redirect_decode(encoded("06 0029 00000009 01" KEY "03 613a31"), &redirect));
    cr_assert(redirect.wait_s == 9 && hints_next(&redirect.hints, &read));
    cr_assert(contact_equal(&read, relays) && !hints_next(&redirect.hints, &read));

    struct hints hints;
    relay_list_encode(&out, relays, 2);
    cr_assert(
        relay_list_decode(encoded("07 004d 02" KEY "03 613a31" KEY "07 5b3a3a315d3a32"), &hints));
    for (size_t i = 0; i < COUNT(relays); i++)
        cr_assert(hints_next(&hints, &read) && contact_equal(&read, &relays[i]));
}

Test(record, hints_that_are_no_address_are_passed_over)
{
    // Nothing, no port, no host, a zero byte, an escape; then a:1.
    struct span body = support_unhex("06" KEY "00" KEY "01 61" KEY "02 3a31" KEY "05 613a310062" KEY
                                     "03 1b3a31" KEY "03 613a31");
    struct hints hints;
    struct contact read;
    cr_assert(relay_list_decode(body, &hints) && hints_next(&hints, &read));
    cr_assert_eq(hints.count, 0);
    assert_text(endpoint_text(&read.endpoint).text, "a:1");
}

Test(record, the_longest_list_of_hints_fits_in_a_message)
{
    static struct contact relays[300];
    for (size_t i = 0; i < COUNT(relays); i++) {
        memset(relays[i].endpoint.host, 'a', 249);
        relays[i].endpoint.port = 10900;
    }
    redirect_encode(&out, 0, relays, COUNT(relays));
    cr_assert(out.size <= MAX_PLAINTEXT && out.data[RECORD_HEADER_SIZE + 4] == MAX_HINTS);
}

static bool decodes(uint8_t kind, struct span body)
{
    switch (kind) {
    case RECORD_HELLO:
        return hello_decode(body, &(struct hello){0});
    case RECORD_WELCOME:
        return welcome_decode(body, &(uint16_t){0});
    case RECORD_REDIRECT:
        return redirect_decode(body, &(struct redirect){0});
    case RECORD_RELAY_LIST:
        return relay_list_decode(body, &(struct hints){0});
    case RECORD_RATE_LIMIT:
        return rate_limit_decode(body, &(struct rate_limit){0});
    case RECORD_GOODBYE:
        return goodbye_decode(body, &(struct goodbye){0});
    default:
        return subscribe_decode(body, &(struct subscribe){0});
    }
}

static struct span one_of_each(void)
{
    struct contact relay = {{"relay.example", 1}};
    hello_encode(&out, (struct hello){1, 1, 99});
    welcome_encode(&out, 1);
    redirect_encode(&out, 1, &relay, 1);
    relay_list_encode(&out, &relay, 1);
    rate_limit_encode(&out, (struct rate_limit){1, 2});
    goodbye_encode(&out, (struct goodbye){99, 1});
    subscribe_encode(&out, &(struct subscribe){0xff, 2});
    return buffer_span(&out);
}

Test(record, a_short_body_fails_while_extra_bytes_and_unknown_values_pass)
{
    struct span rest = one_of_each();
    size_t count = 0;
    for (struct record record; record_next(&rest, &record); count++) {
        for (size_t size = 0; size <= record.body.size + rest.size; size++) {
            struct span body = support_copy((struct span){record.body.data, size});
            cr_assert_eq(decodes(record.kind, body), size >= record.body.size, "kind %d, %zu bytes",
                         record.kind, size);
        }
    }
    cr_assert_eq(count, 7);
    assert_text(role_name(99), "other");
    assert_text(role_name(ROLE_MLAT), "mlat");
    assert_text(goodbye_reason_name(GOODBYE_END), "other");
    assert_text(goodbye_reason_name(GOODBYE_FELL_BEHIND), "fell behind");
}

Test(record, any_bytes_split_into_whole_records_and_a_cut_one)
{
    struct random random = {1};
    struct span sample = one_of_each();
    for (int i = 0; i < 3000; i++) {
        struct span rest = support_mutate(&random, sample);
        const uint8_t *next = rest.data;
        for (struct record record; record_next(&rest, &record); next = rest.data) {
            cr_assert(record_whole(record).data == next && record.kind == *next);
            decodes(record.kind, support_copy(record.body));
        }
        cr_assert(rest.data == next && (rest.size < 3 || rest.size < 3 + load_be(next + 1, 2)));
    }
}
