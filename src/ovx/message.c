#include "ovx/message.h"

#include <endian.h>

struct header {
    uint32_t kind;
    uint64_t id, size;
} __attribute__((packed));

bool ovx_message_decode(struct span payload, struct ovx_message *message)
{
    struct header header;
    if (payload.size < sizeof header)
        return false;
    memcpy(&header, span_take(&payload, sizeof header).data, sizeof header);
    if (le32toh(header.kind) >= OVX_KIND_END || le64toh(header.size) > payload.size)
        return false;
    *message = (struct ovx_message){le32toh(header.kind), le64toh(header.id),
                                    span_take(&payload, le64toh(header.size))};
    return true;
}

void ovx_message_header(const struct ovx_message *message, uint8_t header[OVX_MESSAGE_HEADER_SIZE])
{
    struct header fields = {htole32(message->kind), htole64(message->id),
                            htole64(message->body.size)};
    memcpy(header, &fields, sizeof fields);
}
