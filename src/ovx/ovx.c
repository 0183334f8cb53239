#include "ovx/link.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <sodium.h>
#include <unistd.h>

#define ACCEPT_PAUSE (100 * MILLISECOND)

// One run of scrypt on libuv's pool. It has its own copies, since it may outlive link and owner.
struct stretch {
    uv_work_t work;
    struct ovx *ovx; // NULL once that is freed
    uint64_t link_id;
    struct buffer password, salt;
    uint8_t psk[OVX_KEY_SIZE];
};

struct listener {
    struct link link;
    struct ovx *ovx;
    int descriptor;
    struct watch *watch;
    struct timer *pause;
};

static void wipe(struct buffer *secret)
{
    if (secret->data)
        sodium_memzero(secret->data, secret->capacity);
    buffer_free(secret);
}

static struct ovx_link *find_link(struct ovx *ovx, uint64_t id)
{
    list_for_each (link, &ovx->links, struct ovx_link, in_links) {
        if (link->id == id)
            return link;
    }
    return NULL;
}

static void run_stretch(uv_work_t *work)
{
    struct stretch *stretch = (struct stretch *)work;
    ovx_stretch(buffer_span(&stretch->password), buffer_span(&stretch->salt), stretch->psk);
}

static void stretch_next(struct ovx *ovx);

static void on_stretched(uv_work_t *work, int status)
{
    (void)status;
    struct stretch *stretch = (struct stretch *)work;
    struct ovx *ovx = stretch->ovx;
    if (ovx) {
        ovx->stretch = NULL;
        stretch_next(ovx);
        struct ovx_link *link = find_link(ovx, stretch->link_id);
        if (link)
            ovx_link_key(link, stretch->psk);
    }
    wipe(&stretch->password);
    buffer_free(&stretch->salt);
    sodium_memzero(stretch->psk, sizeof stretch->psk);
    free(stretch);
}

static void stretch_next(struct ovx *ovx)
{
    struct ovx_link *link = list_first(&ovx->to_stretch, struct ovx_link, in_to_stretch);
    if (ovx->stretch || !link)
        return;
    list_remove(&ovx->to_stretch, &link->in_to_stretch);
    struct stretch *stretch = ovx->stretch = memory_new(sizeof *stretch);
    *stretch = (struct stretch){.ovx = ovx, link->id};
    buffer_put(&stretch->password, ovx->password.data, ovx->password.size);
    if (ovx->scrypt_salt.size)
        buffer_put(&stretch->salt, ovx->scrypt_salt.data, ovx->scrypt_salt.size);
    else
        buffer_put(&stretch->salt, link->session.handshake.salt, OVX_SALT_SIZE);
    uv_queue_work(ovx->loop, &stretch->work, run_stretch, on_stretched);
}

void ovx_stretch_for(struct ovx_link *link)
{
    list_append(&link->ovx->to_stretch, &link->in_to_stretch);
    stretch_next(link->ovx);
}

static bool has_room_for(struct ovx *ovx, const struct address *peer)
{
    struct network neighbours = network_of_peer(*peer);
    size_t unproven = 0, from_there = 0;
    list_for_each (link, &ovx->links, struct ovx_link, in_links) {
        unproven += !link->opened;
        from_there += !link->opened && network_contains(&neighbours, &link->peer);
    }
    return ovx->links.count < OVX_MAX_LINKS && unproven < OVX_MAX_UNPROVEN &&
           from_there < OVX_MAX_UNPROVEN_PER_ADDRESS;
}

struct ovx_link *ovx_adopt(struct ovx *ovx, int descriptor, enum ovx_role role)
{
    struct sockaddr_storage name = {0};
    getpeername(descriptor, (struct sockaddr *)&name, &(socklen_t){sizeof name});
    struct address peer = address_from_socket((struct sockaddr *)&name);
    if (!has_room_for(ovx, &peer)) {
        ovx->counters.turned_away++;
        close(descriptor);
        return NULL;
    }
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return ovx_link_new(ovx, descriptor, peer, role);
}

static void resume_accepting(void *context)
{
    watch_set(((struct listener *)context)->watch, UV_READABLE);
}

static void on_connection(void *context)
{
    struct listener *listener = context;
    int descriptor = accept4(listener->descriptor, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (descriptor >= 0) {
        ovx_adopt(listener->ovx, descriptor, OVX_SERVER);
    } else if (errno != EAGAIN) {
        // Out of descriptors, the connection stays in line and would wake the loop for ever.
        watch_set(listener->watch, 0);
        timer_once(listener->pause, ACCEPT_PAUSE);
    }
}

void ovx_listen(struct ovx *ovx, int descriptor)
{
    struct listener *listener = memory_new(sizeof *listener);
    *listener = (struct listener){.ovx = ovx, descriptor};
    listener->watch = watch_new(ovx->loop, descriptor, on_connection, listener);
    listener->pause = timer_new(ovx->loop, resume_accepting, listener);
    list_append(&ovx->listeners, &listener->link);
    resume_accepting(listener);
}

bool ovx_send_to(struct ovx *ovx, uint64_t link_id, const struct ovx_message *message)
{
    struct ovx_link *link = find_link(ovx, link_id);
    return link && ovx_reply(link, message);
}

void ovx_set_password(struct ovx *ovx, struct span password)
{
    if (span_equal(password, buffer_span(&ovx->password)))
        return;
    list_for_each (link, &ovx->links, struct ovx_link, in_links) {
        link->revoked = true;
        timer_once(link->timer, 0);
    }
    wipe(&ovx->password);
    buffer_put(&ovx->password, password.data, password.size);
}

const struct ovx_counters *ovx_counters(const struct ovx *ovx)
{
    return &ovx->counters;
}

struct ovx *ovx_new(uv_loop_t *loop, const struct ovx_settings *settings)
{
    struct ovx *ovx = memory_new(sizeof *ovx);
    *ovx = (struct ovx){loop, settings->limits, settings->handlers, settings->context};
    ovx_set_password(ovx, settings->password);
    buffer_put(&ovx->scrypt_salt, settings->scrypt_salt.data, settings->scrypt_salt.size);
    return ovx;
}

void ovx_free(struct ovx *ovx)
{
    if (!ovx)
        return;
    list_for_each (listener, &ovx->listeners, struct listener, link) {
        watch_free(listener->watch);
        timer_free(listener->pause);
        close(listener->descriptor);
        free(listener);
    }
    list_for_each (link, &ovx->links, struct ovx_link, in_links)
        ovx_link_free(link);
    if (ovx->stretch)
        ovx->stretch->ovx = NULL;
    wipe(&ovx->password);
    buffer_free(&ovx->scrypt_salt);
    free(ovx);
}
