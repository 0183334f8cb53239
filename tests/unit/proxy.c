#include "wire/proxy.h"
#include "support.h"

#define V2 "0d0a0d0a000d0a515549540a"
#define V2_IPV4 "c0000201 c0000202 0050 2a94"
#define V2_IPV6 "20010db8000000000000000000000001 20010db8000000000000000000000002 0050 2a94"
#define LONGEST "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff"

static struct proxy_header header;

// Every shorter start must ask for more, and what follows the header must be left alone.
static void assert_decodes(struct span bytes, const char *address, uint16_t port)
{
    for (size_t size = 0; size < bytes.size; size++)
        cr_assert_eq(proxy_decode(support_copy((struct span){bytes.data, size}), &header),
                     PROXY_NEEDS_INPUT);
    struct buffer stream = {0};
    buffer_put(&stream, bytes.data, bytes.size);
    for (int round = 0; round < 2; round++) {
        cr_assert_eq(proxy_decode(support_copy(buffer_span(&stream)), &header), PROXY_DECODED);
        cr_assert(header.size == bytes.size && header.port == port);
        assert_text(address_text(&header.address).text, address);
        buffer_put(&stream, "TALY\0\r\n", 7);
    }
    buffer_free(&stream);
}

Test(proxy, version_1_names_the_client)
{
    assert_decodes(BYTES("PROXY TCP4 192.0.2.1 192.0.2.2 0 65535\r\n"), "192.0.2.1", 0);
    assert_decodes(BYTES("PROXY TCP6 2001:DB8::1 ::1 80 1\r\n"), "2001:db8::1", 80);
    assert_decodes(BYTES("PROXY TCP6 ::ffff:192.0.2.1 ::1 80 1\r\n"), "192.0.2.1", 80);
    assert_decodes(BYTES("PROXY TCP6 " LONGEST " " LONGEST " 65535 65535\r\n"), LONGEST, 65535);
    assert_decodes(BYTES("PROXY UNKNOWN\r\n"), "::", 0);
    assert_decodes(BYTES("PROXY UNKNOWN " LONGEST " " LONGEST " 65535 65535\r\n"), "::", 0);
}

Test(proxy, version_1_must_match_exactly)
{
    static const char *const lines[] = {
        "TALY",
        "proxy ",
        "PROXY \r\n",
        "PROXY UDP4 192.0.2.1 192.0.2.2 1 2\r\n",
        "PROXY TCP4 192.0.2.1 192.0.2.2 1\r\n",
        "PROXY TCP4 192.0.2.1 192.0.2.2 1 2 \r\n",
        "PROXY TCP4  192.0.2.1 192.0.2.2 1 2\r\n",
        "PROXY TCP4 192.0.2.01 192.0.2.2 1 2\r\n",
        "PROXY TCP4 192.0.2.1 ::1 1 2\r\n",
        "PROXY TCP6 192.0.2.1 ::1 1 2\r\n",
        "PROXY TCP4 192.0.2.1 192.0.2.2 01 2\r\n",
        "PROXY TCP4 192.0.2.1 192.0.2.2 1_0 2\r\n",
        "PROXY TCP4 192.0.2.1 192.0.2.2 1 65536\r\n",
        "PROXY TCP4 192.0.2.1 192.0.2.2 1 2\nTALY\r\n",
    };
    for (size_t i = 0; i < COUNT(lines); i++)
        cr_expect_eq(proxy_decode(span_of_text(lines[i]), &header), PROXY_INVALID, "%s", lines[i]);
    cr_assert_eq(proxy_decode(BYTES("PROXY TCP6 ::1 ::1 1 2\0x\r\n"), &header), PROXY_INVALID);
    struct span too_long = BYTES("PROXY UNKNOWN " LONGEST " " LONGEST " 65535 655350\r\n");
    cr_assert_eq(proxy_decode(too_long, &header), PROXY_INVALID);
}

Test(proxy, version_2_names_the_client_and_skips_extensions)
{
    assert_decodes(support_unhex(V2 "21 11 000c" V2_IPV4), "192.0.2.1", 80);
    assert_decodes(support_unhex(V2 "21 21 0024" V2_IPV6), "2001:db8::1", 80);
    assert_decodes(support_unhex(V2 "21 11 0010" V2_IPV4 "04 0001 00"), "192.0.2.1", 80);
}

Test(proxy, version_2_names_nobody_in_a_health_check_or_for_another_transport)
{
    assert_decodes(support_unhex(V2 "20 00 0000"), "::", 0);
    assert_decodes(support_unhex(V2 "20 ff 000c" V2_IPV4), "::", 0);
    assert_decodes(support_unhex(V2 "21 00 0000"), "::", 0);
    assert_decodes(support_unhex(V2 "21 12 000c" V2_IPV4), "::", 0);
}

Test(proxy, version_2_refuses_unassigned_values_and_wrong_lengths)
{
    static const char *const headers[] = {
        V2 "11 11 000c" V2_IPV4, V2 "22 11 000c" V2_IPV4,
        V2 "21 41 000c" V2_IPV4, V2 "21 13 000c" V2_IPV4,
        V2 "21 11 000b" V2_IPV4, V2 "21 21 0023" V2_IPV6,
        V2 "21 11 0ff1",         "0d0a0d0a01",
    };
    for (size_t i = 0; i < COUNT(headers); i++)
        cr_expect_eq(proxy_decode(support_unhex(headers[i]), &header), PROXY_INVALID, "%zu", i);
}

Test(proxy, a_damaged_header_that_decodes_does_so_however_it_arrives)
{
    struct span samples[] = {BYTES("PROXY TCP4 192.0.2.1 192.0.2.2 100 200\r\nTALY"),
                             support_unhex(V2 "21 21 0024" V2_IPV6 "54414c59")};
    struct random random = {1};
    size_t decoded = 0;
    for (int i = 0; i < 2000; i++) {
        struct span bytes = support_mutate(&random, samples[i % 2]);
        if (proxy_decode(bytes, &header) != PROXY_DECODED)
            continue;
        decoded++;
        cr_assert_leq(header.size, bytes.size);
        assert_decodes((struct span){bytes.data, header.size}, address_text(&header.address).text,
                       header.port);
    }
    cr_assert_gt(decoded, 100);
}
