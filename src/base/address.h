// IP addresses, networks, and HOST:PORT as people write it.
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

#include "base/error.h"

// IPv4 is held mapped into IPv6.
struct address {
    uint8_t bytes[16];
};

struct network {
    struct address first;
    uint8_t bits; // of the 128
};

struct endpoint {
    char host[254]; // a name, or an address without brackets; empty for "every address"
    uint16_t port;
};

// For returning by value: address_text(&a).text lives until the end of the statement.
struct address_text {
    char text[264];
};

struct address address_from_ipv4(const uint8_t bytes[4]);
// All zeros for a family other than IPv4 and IPv6.
struct address address_from_socket(const struct sockaddr *socket_address);
bool address_is_ipv4(const struct address *address);
bool address_is_loopback(const struct address *address);
// False for loopback, private, shared, link-local, multicast and unspecified addresses.
bool address_is_public(const struct address *address);
struct address_text address_text(const struct address *address);
struct address_text address_port_text(const struct address *address, uint16_t port);

struct network network_around(struct address address, unsigned bits);
// What counts as one address against a limit: an IPv4 address, or an IPv6 /64.
struct network network_of_peer(struct address address);
bool network_contains(const struct network *network, const struct address *address);
// ADDRESS or ADDRESS/BITS.
bool network_parse(const char *text, struct network *network, struct error *error);
struct address_text network_text(const struct network *network);

// HOST:PORT, [IPV6]:PORT or :PORT. The port may be left out unless `default_port` is 0.
bool endpoint_parse(const char *text, uint16_t default_port, struct endpoint *endpoint,
                    struct error *error);
struct address_text endpoint_text(const struct endpoint *endpoint);
