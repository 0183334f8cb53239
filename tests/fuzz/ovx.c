// The input as a stranger's greeting, as bytes on a keyed link, and as a message in a sealed frame.
#include "fuzz.h"
#include "ovx/message.h"
#include "ovx/session.h"

static const uint8_t PSK[OVX_KEY_SIZE] = {1};

// Returns how many frames opened.
static size_t feed(struct ovx_session *to, struct span bytes, struct ovx_frame *frame)
{
    size_t frames = 0;
    for (enum ovx_event event = OVX_MORE; bytes.size && event != OVX_FAILED;) {
        size_t wanted;
        uint8_t *room = ovx_session_room(to, &wanted);
        require(wanted > 0 && wanted <= to->limits.max_length[OVX_LANE_STREAM]);
        struct span part = span_take(&bytes, wanted);
        memcpy(room, part.data, part.size);
        event = ovx_session_received(to, part.size, 0, frame);
        if (event == OVX_STRETCH)
            ovx_session_key(to, PSK, 0);
        frames += event == OVX_FRAME;
    }
    return frames;
}

static size_t pass(struct ovx_session *from, struct ovx_session *to, struct ovx_frame *frame)
{
    struct span bytes;
    ovx_session_output(from, &bytes);
    size_t frames = feed(to, bytes, frame);
    ovx_session_wrote(from, bytes.size, 0);
    return frames;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct span input = {data, size};
    struct ovx_session client, server;
    struct ovx_frame frame;
    ovx_session_init(&server, OVX_SERVER, &OVX_DEFAULT_LIMITS, 0);
    size_t forged = feed(&server, input, &frame);
    ovx_session_free(&server);

    ovx_session_init(&client, OVX_CLIENT, &OVX_DEFAULT_LIMITS, 0);
    ovx_session_init(&server, OVX_SERVER, &OVX_DEFAULT_LIMITS, 0);
    pass(&client, &server, &frame);
    pass(&server, &client, &frame);
    if (ovx_session_queue(&client, OVX_LANE_MESSAGE, (struct span){0}, input, 0)) {
        size_t frames = pass(&client, &server, &frame);
        require(frames == 1 && span_equal(frame.payload, input));
    }
    forged += feed(&server, input, &frame);
    require(forged == 0);
    ovx_session_free(&client);
    ovx_session_free(&server);

    struct ovx_message message;
    if (ovx_message_decode(input, &message))
        require(message.body.size + OVX_MESSAGE_HEADER_SIZE <= size);
    return 0;
}
