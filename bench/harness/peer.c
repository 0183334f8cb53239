#include "peer.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/memory.h"

enum { READ_SIZE = 128 << 10, EVENTS_PER_POLL = 4, PEERS_PER_ADDRESS = 1000 };

static bool resolve(struct crowd *crowd, const struct endpoint *endpoint, struct error *error)
{
    char port[8];
    struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM};
    snprintf(port, sizeof port, "%u", endpoint->port);
    int failure = getaddrinfo(*endpoint->host ? endpoint->host : NULL, port, &hints, &found);
    if (failure)
        return error_set(error, "cannot find %s: %s", endpoint->host, gai_strerror(failure));
    const struct addrinfo *chosen = found;
    while (chosen->ai_family != AF_INET && chosen->ai_next)
        chosen = chosen->ai_next;
    memcpy(&crowd->address, chosen->ai_addr, chosen->ai_addrlen);
    freeaddrinfo(found);
    return true;
}

bool crowd_init(struct crowd *crowd, const struct contact *relay, enum role role, size_t count,
                const struct crowd_handlers *handlers, struct error *error)
{
    *crowd = (struct crowd){handlers,
                            role,
                            relay->key,
                            .poller = epoll_create1(EPOLL_CLOEXEC),
                            .peers = memory_zeroed(count, sizeof *crowd->peers),
                            .count = count};
    for (size_t i = 0; i < count; i++)
        crowd->peers[i].crowd = crowd;
    if (crowd->poller < 0)
        return error_set(error, "cannot make a poller: %m");
    return resolve(crowd, &relay->endpoint, error);
}

void crowd_hang_up(struct crowd *crowd)
{
    for (size_t i = 0; i < crowd->count; i++)
        peer_drop(&crowd->peers[i]);
}

void crowd_free(struct crowd *crowd)
{
    crowd_hang_up(crowd);
    if (crowd->poller > 0)
        close(crowd->poller);
    free(crowd->peers);
    buffer_free(&crowd->frame);
    buffer_free(&crowd->input);
}

static size_t index_of(const struct peer *peer)
{
    return (size_t)(peer - peer->crowd->peers);
}

void peer_drop(struct peer *peer)
{
    if (peer->state != PEER_CLOSED && peer->socket >= 0)
        close(peer->socket);
    peer->crowd->up -= peer->state == PEER_UP;
    peer->crowd->waiting_bytes -= peer->output.size - peer->output_at;
    session_free(&peer->session);
    buffer_free(&peer->output);
    *peer = (struct peer){peer->crowd, peer->identity, peer->subscribe};
}

static void end(struct peer *peer, const char *why)
{
    enum peer_state was = peer->state;
    peer_drop(peer);
    if (peer->crowd->handlers->closed)
        peer->crowd->handlers->closed(peer->crowd, index_of(peer), was, why);
}

static bool watch(struct peer *peer, int operation, bool output)
{
    struct epoll_event event = {EPOLLIN | (output ? EPOLLOUT : 0), {.ptr = peer}};
    peer->watching_output = output;
    return epoll_ctl(peer->crowd->poller, operation, peer->socket, &event) == 0;
}

// Returns how much the kernel took. A failure shows at the next read, after any Goodbye.
static size_t offer(struct peer *peer, struct span bytes)
{
    ssize_t sent = send(peer->socket, bytes.data, bytes.size, MSG_NOSIGNAL);
    if (sent < 0 && errno == ECONNREFUSED)
        peer->session.fault = strerror(errno);
    return sent < 0 ? 0 : (size_t)sent;
}

static void transmit(struct peer *peer, struct span bytes)
{
    if (!peer->watching_output)
        span_take(&bytes, offer(peer, bytes));
    if (bytes.size == 0)
        return;
    buffer_put(&peer->output, bytes.data, bytes.size);
    peer->crowd->waiting_bytes += bytes.size;
    if (!peer->watching_output)
        watch(peer, EPOLL_CTL_MOD, true);
}

static void flush(struct peer *peer)
{
    struct buffer *output = &peer->output;
    size_t sent =
        offer(peer, (struct span){output->data + peer->output_at, output->size - peer->output_at});
    peer->output_at += sent;
    peer->crowd->waiting_bytes -= sent;
    if (peer->output_at < output->size - peer->output_at)
        return;
    buffer_drop_front(output, peer->output_at);
    peer->output_at = 0;
    if (output->size)
        return;
    buffer_free(output);
    watch(peer, EPOLL_CTL_MOD, false);
    if (peer->state == PEER_LEAVING)
        shutdown(peer->socket, SHUT_WR);
}

void peer_send(struct peer *peer, struct span records)
{
    struct buffer *frame = &peer->crowd->frame;
    frame->size = 0;
    session_seal(&peer->session, &records, 1, clock_now(), frame);
    transmit(peer, buffer_span(frame));
}

void peer_leave(struct peer *peer)
{
    peer->state = PEER_LEAVING;
    peer->crowd->up--;
    if (!peer->watching_output)
        shutdown(peer->socket, SHUT_WR);
}

void peer_prepare(const struct peer *peer, struct opening *opening)
{
    session_connect(&opening->session, peer->identity, &peer->crowd->relay, 0, &opening->bytes);
}

// One loopback address has too few ports for a storm, and finding a free one gets slow.
static bool choose_source(const struct peer *peer)
{
    struct address relay = address_from_socket(&peer->crowd->address.any);
    if (!address_is_ipv4(&relay) || !address_is_loopback(&relay))
        return true;
    struct sockaddr_in source = {.sin_family = AF_INET};
    source.sin_addr.s_addr =
        htonl(INADDR_LOOPBACK + (uint32_t)(index_of(peer) / PEERS_PER_ADDRESS));
    return setsockopt(peer->socket, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, &(int){1}, sizeof(int)) ==
               0 &&
           bind(peer->socket, (struct sockaddr *)&source, sizeof source) == 0;
}

static bool open_socket(struct peer *peer)
{
    const union socket_address *address = &peer->crowd->address;
    peer->socket = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return peer->socket >= 0 && choose_source(peer) &&
           setsockopt(peer->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0 &&
           (connect(peer->socket, &address->any, sizeof *address) == 0 || errno == EINPROGRESS) &&
           watch(peer, EPOLL_CTL_ADD, false);
}

void peer_dial(struct peer *peer, struct opening *opening)
{
    if (opening->bytes.size == 0)
        peer_prepare(peer, opening);
    peer->state = PEER_GREETING;
    peer->session = opening->session;
    peer->session.started = clock_now();
    struct buffer bytes = opening->bytes;
    *opening = (struct opening){0};
    if (open_socket(peer))
        transmit(peer, buffer_span(&bytes));
    else
        end(peer, strerror(errno));
    buffer_free(&bytes);
}

static void greet(struct peer *peer)
{
    struct buffer records = {0};
    hello_encode(&records, (struct hello){WIRE_VERSION, WIRE_VERSION, peer->crowd->role});
    if (peer->subscribe)
        subscribe_encode(&records, peer->subscribe);
    peer_send(peer, buffer_span(&records));
    buffer_free(&records);
}

static void take_record(struct peer *peer, struct record record)
{
    struct crowd *crowd = peer->crowd;
    struct goodbye goodbye;
    if (record.kind == RECORD_GOODBYE && goodbye_decode(record.body, &goodbye)) {
        struct error why;
        error_format(&why, "the relay said Goodbye (%s)", goodbye_reason_name(goodbye.reason));
        end(peer, why.text);
    } else if (record.kind == RECORD_REDIRECT) {
        end(peer, "the relay sent it elsewhere");
    } else if (record.kind == RECORD_WELCOME && peer->state == PEER_GREETING) {
        peer->state = PEER_UP;
        peer->session.welcomed = true;
        crowd->up++;
        if (crowd->handlers->welcomed)
            crowd->handlers->welcomed(crowd, index_of(peer));
    } else if (crowd->handlers->received) {
        crowd->handlers->received(crowd, index_of(peer), record);
    }
}

static void take_message(struct peer *peer, struct span sealed)
{
    if (!session_open(&peer->session, sealed, (uint8_t *)sealed.data)) {
        end(peer, peer->session.fault);
        return;
    }
    struct span records = {sealed.data, sealed.size - AEAD_TAG_SIZE};
    for (struct record record; peer->state != PEER_CLOSED && record_next(&records, &record);)
        take_record(peer, record);
}

static void take_input(struct peer *peer, struct span input)
{
    micros now = clock_now();
    for (struct span sealed; peer->state != PEER_CLOSED;) {
        enum session_event event =
            session_read(&peer->session, (struct keyring){0}, &input, now, &sealed);
        if (event == SESSION_NEEDS_INPUT)
            return;
        if (event == SESSION_HAS_SECOND)
            greet(peer);
        else if (event == SESSION_HAS_MESSAGE)
            take_message(peer, sealed);
        else
            end(peer, peer->session.fault);
    }
}

static void receive(struct peer *peer)
{
    uint8_t *space = buffer_reserve(&peer->crowd->input, READ_SIZE);
    ssize_t size = recv(peer->socket, space, READ_SIZE, 0);
    if (size > 0)
        take_input(peer, (struct span){space, (size_t)size});
    else if (size < 0 && errno != EAGAIN)
        end(peer, strerror(errno));
    else if (size == 0 && peer->state == PEER_LEAVING && !peer->watching_output)
        end(peer, NULL);
    else if (size == 0)
        end(peer, peer->session.fault ? peer->session.fault : "the relay closed the connection");
}

void crowd_poll(struct crowd *crowd)
{
    struct epoll_event events[EVENTS_PER_POLL];
    int count = epoll_wait(crowd->poller, events, EVENTS_PER_POLL, 0);
    for (int i = 0; i < count; i++) {
        struct peer *peer = events[i].data.ptr;
        if (events[i].events & ~EPOLLOUT)
            receive(peer);
        if (events[i].events & EPOLLOUT && peer->watching_output)
            flush(peer);
    }
}

void crowd_tend(struct crowd *crowd, micros patience)
{
    micros now = clock_now();
    struct buffer heartbeat = {0};
    heartbeat_encode(&heartbeat);
    for (struct peer *peer = crowd->peers; peer < crowd->peers + crowd->count; peer++) {
        if (peer->state == PEER_UP && session_owes_heartbeat(&peer->session, now))
            peer_send(peer, buffer_span(&heartbeat));
        else if (peer->state == PEER_GREETING && now - peer->session.started > patience)
            end(peer, "no Welcome came");
        else if (peer->state == PEER_LEAVING && now - peer->session.last_sent > patience)
            end(peer, "the relay did not close a connection that we had ended");
    }
    buffer_free(&heartbeat);
}
