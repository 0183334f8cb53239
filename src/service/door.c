#include "service/door.h"

#include <errno.h>

#include "base/log.h"
#include "base/memory.h"

enum { ACCEPTS_AT_ONCE = 64 };
#define PAUSE (50 * MILLISECOND)

struct door {
    struct listeners listeners;
    struct watch *watches[MAX_LISTENERS];
    struct timer *pause;
    micros complained_at;
    enum framing framing;
    struct relay *relay;
    size_t max_sockets;
};

static void watch_all(struct door *door, int events)
{
    for (size_t i = 0; i < door->listeners.count; i++)
        watch_set(door->watches[i], events);
}

static void resume(void *door)
{
    watch_all(door, UV_READABLE);
}

static void pause_for_room(struct door *door, const char *why)
{
    if (!door->complained_at || clock_now() - door->complained_at >= MINUTE) {
        door->complained_at = clock_now();
        log_warning("new connections must wait: %s", why);
    }
    watch_all(door, 0);
    timer_once(door->pause, PAUSE);
}

// Returns whether to try the socket again at once.
static bool accept_one(struct door *door, int listener)
{
    if (relay_socket_count(door->relay) >= door->max_sockets) {
        pause_for_room(door, "the descriptor limit is reached (ulimit -n, LimitNOFILE=)");
        return false;
    }
    struct sockaddr_in6 from = {0}; // its port lies where that of IPv4 does
    int socket = accept4(listener, (struct sockaddr *)&from, &(socklen_t){sizeof from},
                         SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (socket >= 0) {
        relay_adopt(door->relay, &(struct arrival){socket, door->framing,
                                                   address_from_socket((struct sockaddr *)&from),
                                                   ntohs(from.sin6_port)});
        return true;
    }
    if (listen_is_starved(errno))
        pause_for_room(door, strerror(errno));
    return false;
}

static void accept_some(void *context)
{
    struct door *door = context;
    for (size_t i = 0; i < door->listeners.count; i++) {
        for (size_t n = 0; n < ACCEPTS_AT_ONCE && accept_one(door, door->listeners.sockets[i]); n++)
            continue;
    }
}

struct door *door_open(uv_loop_t *loop, struct listeners *listeners, enum framing framing,
                       struct relay *relay, size_t max_sockets)
{
    struct door *door = memory_new(sizeof *door);
    *door = (struct door){
        .listeners = *listeners, .framing = framing, .relay = relay, .max_sockets = max_sockets};
    listeners->count = 0;
    door->pause = timer_new(loop, resume, door);
    for (size_t i = 0; i < door->listeners.count; i++)
        door->watches[i] = watch_new(loop, door->listeners.sockets[i], accept_some, door);
    resume(door);
    return door;
}

void door_close(struct door *door)
{
    for (size_t i = 0; i < door->listeners.count; i++)
        watch_free(door->watches[i]);
    timer_free(door->pause);
    listeners_close(&door->listeners);
    free(door);
}
