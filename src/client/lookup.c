#include "client/lookup.h"

#include <errno.h>
#include <netdb.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

struct request {
    struct endpoint endpoint;
    int reply;
};

// The first entry from `at` on that is, or is not, of `family`.
static const struct addrinfo *seek(const struct addrinfo *at, int family, bool same)
{
    while (at && (at->ai_family == family) != same)
        at = at->ai_next;
    return at;
}

static void interleave(const struct addrinfo *found, struct lookup_result *result)
{
    int family = found->ai_family;
    const struct addrinfo *next[2] = {found, seek(found, family, false)};
    for (int turn = 0; (next[0] || next[1]) && result->count < LOOKUP_MAX_ADDRESSES; turn ^= 1) {
        if (!next[turn])
            continue;
        memcpy(&result->addresses[result->count++], next[turn]->ai_addr, next[turn]->ai_addrlen);
        next[turn] = seek(next[turn]->ai_next, family, turn == 0);
    }
}

static void *look_up(void *argument)
{
    struct request *request = argument;
    const char *host = request->endpoint.host;
    char port[8];
    snprintf(port, sizeof port, "%u", request->endpoint.port);
    struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct lookup_result result = {getaddrinfo(*host ? host : NULL, port, &hints, &found)};
    if (!result.failure) {
        interleave(found, &result);
        freeaddrinfo(found);
    }
    send(request->reply, &result, sizeof result, MSG_NOSIGNAL);
    close(request->reply);
    free(request);
    return NULL;
}

int lookup_start(const struct endpoint *endpoint)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    struct request *request = memory_copy(&(struct request){*endpoint, ends[1]}, sizeof *request);
    pthread_attr_t detached;
    pthread_attr_init(&detached);
    pthread_attr_setdetachstate(&detached, PTHREAD_CREATE_DETACHED);
    pthread_t thread;
    int failure = pthread_create(&thread, &detached, look_up, request);
    pthread_attr_destroy(&detached);
    if (!failure)
        return ends[0];
    free(request);
    close(ends[0]);
    close(ends[1]);
    errno = failure;
    return -1;
}
