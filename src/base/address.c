#include "base/address.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

enum { IPV4_AT = 12, IPV4_PREFIX_BITS = 96 };
static const uint8_t IPV4_PREFIX[IPV4_AT] = {[10] = 0xff, [11] = 0xff};
static const char HOST_CHARACTERS[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_:%";

struct address address_from_ipv4(const uint8_t bytes[4])
{
    struct address address;
    memcpy(address.bytes, IPV4_PREFIX, IPV4_AT);
    memcpy(address.bytes + IPV4_AT, bytes, 4);
    return address;
}

struct address address_from_socket(const struct sockaddr *socket_address)
{
    struct address address = {0};
    if (socket_address->sa_family == AF_INET)
        return address_from_ipv4((uint8_t *)&((struct sockaddr_in *)socket_address)->sin_addr);
    if (socket_address->sa_family == AF_INET6)
        memcpy(address.bytes, &((struct sockaddr_in6 *)socket_address)->sin6_addr, 16);
    return address;
}

bool address_is_ipv4(const struct address *address)
{
    return memcmp(address->bytes, IPV4_PREFIX, IPV4_AT) == 0;
}

bool address_is_loopback(const struct address *address)
{
    if (address_is_ipv4(address))
        return address->bytes[IPV4_AT] == 127;
    return memcmp(address->bytes, in6addr_loopback.s6_addr, 16) == 0;
}

bool address_is_public(const struct address *address)
{
    static const char *const others[] = {
        "0.0.0.0/8",     "10.0.0.0/8",     "100.64.0.0/10",  "127.0.0.0/8",   "169.254.0.0/16",
        "172.16.0.0/12", "192.0.0.0/24",   "192.168.0.0/16", "198.18.0.0/15", "224.0.0.0/3",
        "::/96",         "64:ff9b:1::/48", "fc00::/7",       "fe80::/9",      "ff00::/8",
    };
    for (size_t i = 0; i < sizeof others / sizeof others[0]; i++) {
        struct network network;
        struct error ignored;
        if (network_parse(others[i], &network, &ignored) && network_contains(&network, address))
            return false;
    }
    return true;
}

struct address_text address_text(const struct address *address)
{
    struct address_text out;
    if (address_is_ipv4(address))
        inet_ntop(AF_INET, address->bytes + IPV4_AT, out.text, sizeof out.text);
    else
        inet_ntop(AF_INET6, address->bytes, out.text, sizeof out.text);
    return out;
}

struct network network_around(struct address address, unsigned bits)
{
    for (unsigned i = bits / 8; i < 16; i++)
        address.bytes[i] &= i == bits / 8 ? 0xff00 >> bits % 8 : 0;
    return (struct network){address, (uint8_t)bits};
}

struct network network_of_peer(struct address address)
{
    return network_around(address, address_is_ipv4(&address) ? 128 : 64);
}

bool network_contains(const struct network *network, const struct address *address)
{
    struct network around = network_around(*address, network->bits);
    return memcmp(&around.first, &network->first, sizeof around.first) == 0;
}

bool network_parse(const char *text, struct network *network, struct error *error)
{
    char host[INET6_ADDRSTRLEN + 1];
    size_t length = strcspn(text, "/");
    snprintf(host, sizeof host, "%.*s", (int)length, text);

    struct address address;
    uint8_t ipv4[4];
    unsigned skipped = inet_pton(AF_INET, host, ipv4) == 1 ? IPV4_PREFIX_BITS : 0;
    if (skipped)
        address = address_from_ipv4(ipv4);
    else if (inet_pton(AF_INET6, host, address.bytes) != 1)
        return error_set(error, "'%s' is not an address or a network such as 192.0.2.0/24", text);

    uint64_t bits = 128 - skipped;
    if (text[length] && !text_to_number(text + length + 1, 0, bits, &bits, error))
        return error_set(error, "the prefix length of '%s': %s", text, error->text);
    *network = network_around(address, skipped + (unsigned)bits);
    return true;
}

struct address_text network_text(const struct network *network)
{
    struct address_text out = address_text(&network->first);
    size_t length = strlen(out.text);
    int bits = network->bits - (address_is_ipv4(&network->first) ? IPV4_PREFIX_BITS : 0);
    snprintf(out.text + length, sizeof out.text - length, "/%d", bits);
    return out;
}

// The resolver would take 10.1 for 10.0.0.1, and 192.168.1.010 for 192.168.1.8.
static bool check_host(const char *host, bool bracketed, struct error *error)
{
    uint8_t bytes[16];
    char unzoned[INET6_ADDRSTRLEN + 1];
    snprintf(unzoned, sizeof unzoned, "%.*s", (int)strcspn(host, "%"), host);
    if (bracketed && inet_pton(AF_INET6, unzoned, bytes) != 1)
        return error_set(error, "'%s' is in brackets, and is no IPv6 address", host);
    if (*host && !host[strspn(host, "0123456789.")] && inet_pton(AF_INET, host, bytes) != 1)
        return error_set(error, "'%s' is not four numbers up to 255 without leading zeros", host);
    return true;
}

bool endpoint_parse(const char *text, uint16_t default_port, struct endpoint *endpoint,
                    struct error *error)
{
    bool bracketed = text[0] == '[';
    const char *host = text + bracketed;
    size_t length = strcspn(host, bracketed ? "]" : ":");
    const char *rest = host + length + (bracketed && host[length]);
    if (!bracketed && *rest && strchr(rest + 1, ':') && !strstr(text, "//"))
        return error_set(error, "'%s' needs brackets around its IPv6 address: [::1]:PORT", text);
    if (length >= sizeof endpoint->host || strspn(host, HOST_CHARACTERS) < length ||
        (bracketed && !host[length]) || (*rest && *rest != ':') || strchr(rest, '/') || !*text)
        return error_set(error, "'%s' is not HOST:PORT", text);
    if (!*rest && length && strspn(host, "0123456789") == length)
        return error_set(error, "'%s' has no host: write HOST:%s", text, text);
    if (!*rest && !default_port)
        return error_set(error, "'%s' has no port: write HOST:PORT", text);

    uint64_t port = default_port;
    if (*rest && !text_to_number(rest + 1, 1, UINT16_MAX, &port, error))
        return error_set(error, "the port of '%s': %s", text, error->text);
    struct endpoint parsed = {.port = (uint16_t)port};
    memcpy(parsed.host, host, length);
    if (!check_host(parsed.host, bracketed, error))
        return false;
    *endpoint = parsed;
    return true;
}

struct address_text endpoint_text(const struct endpoint *endpoint)
{
    struct address_text out;
    snprintf(out.text, sizeof out.text, strchr(endpoint->host, ':') ? "[%s]:%u" : "%s:%u",
             endpoint->host, endpoint->port);
    return out;
}

struct address_text address_port_text(const struct address *address, uint16_t port)
{
    struct endpoint endpoint = {.port = port};
    memccpy(endpoint.host, address_text(address).text, 0, sizeof endpoint.host);
    return endpoint_text(&endpoint);
}
