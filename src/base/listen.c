#include "base/listen.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// The kernel lowers it to net.core.somaxconn.
enum { BACKLOG = 65535 };

// Without SO_REUSEPORT, so that a second process fails and does not take half the connections.
static int open_one(const struct addrinfo *address)
{
    int on = 1,
        listener = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener < 0)
        return -errno;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (address->ai_family == AF_INET6)
        setsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof on);
    if (bind(listener, address->ai_addr, address->ai_addrlen) == 0 &&
        listen(listener, BACKLOG) == 0)
        return listener;
    int cause = errno;
    close(listener);
    return -cause;
}

// A hosts file may give a name the same address twice.
static bool came_before(const struct addrinfo *first, const struct addrinfo *address)
{
    for (; first != address; first = first->ai_next) {
        if (first->ai_addrlen == address->ai_addrlen &&
            memcmp(first->ai_addr, address->ai_addr, address->ai_addrlen) == 0)
            return true;
    }
    return false;
}

// Returns errno, or 0. An address of a family that this machine lacks is passed over.
static int open_all(struct listeners *listeners, const struct addrinfo *first)
{
    size_t before = listeners->count;
    int cause = 0;
    for (const struct addrinfo *address = first; address; address = address->ai_next) {
        if (came_before(first, address))
            continue;
        int listener = listeners->count < MAX_LISTENERS ? open_one(address) : -E2BIG;
        if (listener >= 0)
            listeners->sockets[listeners->count++] = listener;
        else if (listener == -EAFNOSUPPORT || listener == -EADDRNOTAVAIL)
            cause = -listener;
        else
            return -listener;
    }
    return listeners->count > before ? 0 : cause;
}

static const char *explain(int cause)
{
    switch (cause) {
    case EADDRINUSE:
        return "the port is in use; stop what uses it";
    case EACCES:
        return "permission denied; for a port below 1024 grant CAP_NET_BIND_SERVICE";
    case EADDRNOTAVAIL:
        return "this machine has no such address; configure it";
    case E2BIG:
        return "that makes over 32 addresses; name fewer";
    default:
        return strerror(cause);
    }
}

bool listeners_open(struct listeners *listeners, const struct endpoint *endpoint, const char *flag,
                    struct error *error)
{
    char port[8];
    snprintf(port, sizeof port, "%u", endpoint->port);
    struct addrinfo wanted = {.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM}, *found;
    int failure = getaddrinfo(endpoint->host[0] ? endpoint->host : NULL, port, &wanted, &found);
    int cause = failure ? 0 : open_all(listeners, found);
    if (!failure)
        freeaddrinfo(found);
    if (failure || cause)
        return error_set(error, "cannot listen on %s: %s, or change --%s",
                         endpoint_text(endpoint).text,
                         failure ? gai_strerror(failure) : explain(cause), flag);
    return true;
}

bool listen_is_starved(int cause)
{
    return cause == EMFILE || cause == ENFILE || cause == ENOBUFS || cause == ENOMEM;
}

bool listeners_are_loopback(const struct listeners *listeners)
{
    for (size_t i = 0; i < listeners->count; i++) {
        struct sockaddr_storage bound = {0};
        getsockname(listeners->sockets[i], (struct sockaddr *)&bound, &(socklen_t){sizeof bound});
        struct address address = address_from_socket((struct sockaddr *)&bound);
        if (!address_is_loopback(&address))
            return false;
    }
    return true;
}

void listeners_close(struct listeners *listeners)
{
    while (listeners->count)
        close(listeners->sockets[--listeners->count]);
}
