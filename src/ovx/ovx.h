// OmniVox v2.1 on an event loop, for both roles. docs/ovx.md has the protocol and an example.
// Everything here belongs to the loop's thread, and no handler is called from within a function
// of this header, but for on_close from ovx_free.
#pragma once

#include "base/address.h"
#include "client/loop.h"
#include "ovx/message.h"
#include "ovx/session.h"

enum {
    OVX_MAX_PASSWORD = 1024,
    OVX_MAX_LINKS = 64,
    // Links that have not proved the password, each of which costs a turn at scrypt.
    OVX_MAX_UNPROVEN = 32,
    OVX_MAX_UNPROVEN_PER_ADDRESS = 8,
    OVX_MAX_WAITING_SENDS = 64,
};

struct ovx;
struct ovx_link;

// Each may be NULL. When one returns false it is logged and counted, and the link stays open.
struct ovx_handlers {
    // A client has its keys; a server has seen proof of the password.
    void (*on_open)(void *context, struct ovx_link *link);
    // Requests, replies and errors. Pings are sent and answered for you.
    bool (*on_message)(void *context, struct ovx_link *link, const struct ovx_message *message);
    bool (*on_stream)(void *context, struct ovx_link *link, struct span bytes);
    // The last call for every link, opened or not. `why` is NULL after ovx_close, and when an open
    // link's peer closes it between frames.
    void (*on_close)(void *context, struct ovx_link *link, const char *why);
};

struct ovx_settings {
    struct span password;    // copied
    struct span scrypt_salt; // copied; empty for the handshake's own
    struct ovx_limits limits;
    struct ovx_handlers handlers;
    void *context;
};

struct ovx_counters {
    uint64_t opened, failed_handshakes, turned_away, undecodable_messages, failed_callbacks;
};

struct ovx *ovx_new(uv_loop_t *loop, const struct ovx_settings *settings);
// Closes every link. Not from a handler. Takes NULL too.
void ovx_free(struct ovx *ovx);
// A different password closes every link. From a handler, a short answer still goes out.
void ovx_set_password(struct ovx *ovx, struct span password);
const struct ovx_counters *ovx_counters(const struct ovx *ovx);

// Both take a non-blocking socket, and will close it. ovx_adopt gives NULL if there is no room.
void ovx_listen(struct ovx *ovx, int descriptor);
struct ovx_link *ovx_adopt(struct ovx *ovx, int descriptor, enum ovx_role role);

// Never reused, so it may be kept for longer than the link.
uint64_t ovx_link_id(const struct ovx_link *link);
struct address ovx_link_peer(const struct ovx_link *link);
// Drops what is still queued. on_close follows.
void ovx_close(struct ovx_link *link);

// Every send copies its bytes, and fails for a frame too long for its lane or a closing link.

// These wait for room: the frame keeps its place behind a full queue, and `queued`, unless NULL,
// is called once it is in. It is never called after on_close. OVX_MAX_WAITING_SENDS may wait.
bool ovx_send(struct ovx_link *link, const struct ovx_message *message, loop_callback *queued,
              void *context);
bool ovx_send_stream(struct ovx_link *link, struct span bytes, loop_callback *queued,
                     void *context);

// These do not wait: they also fail when the queue is full.
bool ovx_reply(struct ovx_link *link, const struct ovx_message *message);
bool ovx_reply_stream(struct ovx_link *link, struct span bytes);
bool ovx_send_to(struct ovx *ovx, uint64_t link_id, const struct ovx_message *message);
