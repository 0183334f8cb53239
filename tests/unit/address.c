#include "base/address.h"
#include "support.h"

static struct address address_of(const char *text)
{
    struct network network;
    struct error error;
    cr_assert(network_parse(text, &network, &error), "%s", error.text);
    return network.first;
}

Test(address, tells_public_from_private_and_loopback)
{
    static const struct {
        const char *text;
        bool public, loopback;
    } cases[] = {
        {"192.0.2.1", true},
        {"2001:db8::1", true},
        {"172.15.255.255", true},
        {"172.32.0.0", true},
        {"100.128.0.0", true},
        {"127.0.0.1", false, true},
        {"127.255.0.9", false, true},
        {"::1", false, true},
        {"::ffff:127.0.0.1", false, true},
        {"0.0.0.0"},
        {"::"},
        {"10.1.2.3"},
        {"::ffff:10.1.2.3"},
        {"172.31.255.255"},
        {"192.168.0.1"},
        {"100.64.0.1"},
        {"169.254.1.1"},
        {"224.0.0.1"},
        {"255.255.255.255"},
        {"fd00::1"},
        {"fe80::1"},
        {"ff02::1"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct address address = address_of(cases[i].text);
        cr_expect_eq(address_is_public(&address), cases[i].public, "%s", cases[i].text);
        cr_expect_eq(address_is_loopback(&address), cases[i].loopback, "%s", cases[i].text);
    }
}

Test(address, of_an_ipv4_peer_is_the_same_on_either_kind_of_socket)
{
    struct sockaddr_in four = {.sin_family = AF_INET, .sin_addr = {htonl(0xc0000207)}};
    struct sockaddr_in6 six = {.sin6_family = AF_INET6};
    memcpy(&six.sin6_addr, support_unhex("0000 0000 0000 0000 0000 ffff c0000207").data, 16);
    struct address a = address_from_socket((struct sockaddr *)&four);
    struct address b = address_from_socket((struct sockaddr *)&six);
    assert_text(address_text(&a).text, "192.0.2.7");
    assert_text(address_text(&b).text, "192.0.2.7");
}

Test(network, is_read_and_written_in_one_form)
{
    static const char *const cases[][2] = {
        {"192.0.2.77", "192.0.2.77/32"},
        {"192.0.2.77/27", "192.0.2.64/27"},
        {"1.2.3.4/0", "0.0.0.0/0"},
        {"2001:DB8:0:1:2::3/64", "2001:db8:0:1::/64"},
        {"::ffff:10.0.0.1/104", "10.0.0.0/8"},
        {"::/0", "::/0"},
    };
    struct network network;
    struct error error;
    for (size_t i = 0; i < COUNT(cases); i++) {
        cr_assert(network_parse(cases[i][0], &network, &error), "%s", error.text);
        assert_text(network_text(&network).text, cases[i][1]);
    }
    static const char *const bad[] = {"",   "host",    "1.2.3",      "1.2.3.4/33", "1.2.3.4/",
                                      "/8", "::1/129", "1.2.3.4/-1", "010.0.0.1",  "1.2.3.4/8/8"};
    for (size_t i = 0; i < COUNT(bad); i++)
        assert_fails(network_parse(bad[i], &network, &error), &error, bad[i]);
}

Test(network, holds_exactly_the_addresses_that_share_its_prefix)
{
    struct random random = {1};
    for (unsigned bits = 0; bits <= 128; bits++) {
        struct address address;
        random_fill(&random, address.bytes, sizeof address.bytes);
        struct network network = network_around(address, bits);
        for (unsigned flipped = 0; flipped < 128; flipped++) {
            struct address other = address;
            other.bytes[flipped / 8] ^= 0x80 >> flipped % 8;
            cr_assert_eq(network_contains(&network, &other), flipped >= bits);
        }
    }
}

Test(endpoint, takes_names_addresses_and_a_default_port)
{
    static const char *const cases[][2] = {
        {"relay.example:1", "relay.example:1"},
        {"relay.example", "relay.example:99"},
        {"3com.example", "3com.example:99"},
        {"192.0.2.1:65535", "192.0.2.1:65535"},
        {"[::1]", "[::1]:99"},
        {"[fe80::1%eth0]:5", "[fe80::1%eth0]:5"},
        {":5", ":5"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct endpoint endpoint;
        struct error error;
        cr_assert(endpoint_parse(cases[i][0], 99, &endpoint, &error), "%s", error.text);
        assert_text(endpoint_text(&endpoint).text, cases[i][1]);
    }
}

Test(endpoint, errors_name_the_cause)
{
    static const char *const cases[][2] = {
        {"", "not HOST:PORT"},
        {"host", "no port"},
        {"10900", "no host"},
        {"::1:80", "brackets"},
        {"[::1", "not HOST:PORT"},
        {"[::1]80", "not HOST:PORT"},
        {"[host]:80", "no IPv6 address"},
        {"[]:80", "no IPv6 address"},
        {"host:0", "from 1 to 65535"},
        {"host:65536", "from 1 to 65535"},
        {"tcp://host:80", "not HOST:PORT"},
        {"two words:80", "not HOST:PORT"},
        {"192.168.001.010:80", "leading zeros"},
        {"10.1:80", "four numbers"},
    };
    struct endpoint endpoint;
    struct error error;
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_fails(endpoint_parse(cases[i][0], 0, &endpoint, &error), &error, cases[i][1]);
    char long_name[255] = {0};
    memset(long_name, 'a', 254);
    assert_fails(endpoint_parse(long_name, 80, &endpoint, &error), &error, "not HOST:PORT");
    cr_assert(endpoint_parse(long_name + 1, 80, &endpoint, &error));
}

Test(endpoint, whatever_is_accepted_reads_back_the_same)
{
    static const char *const samples[] = {"a.example:10900", "[2001:db8::1]:80", "192.0.2.1:5"};
    struct random random = {2};
    size_t accepted = 0;
    for (size_t i = 0; i < 6000; i++) {
        const char *text = support_text(support_mutate(&random, span_of_text(samples[i % 3])));
        struct endpoint first, second;
        struct error error;
        if (!endpoint_parse(text, 7, &first, &error))
            continue;
        accepted++;
        cr_assert(endpoint_parse(endpoint_text(&first).text, 0, &second, &error), "%s", text);
        assert_text(endpoint_text(&second).text, endpoint_text(&first).text);
    }
    cr_assert_gt(accepted, 100);
}
