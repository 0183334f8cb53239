#include "wire/proxy.h"

#include <arpa/inet.h>
#include <sys/param.h>

#include "base/text.h"

enum { V1_MAX_LINE = 107, V1_WORDS = 6, V2_FIXED_SIZE = 16 };
enum { V2_LOCAL = 0x20, V2_PROXY = 0x21, V2_TCP4 = 0x11, V2_TCP6 = 0x21 };
enum { V2_LAST_FAMILY = 3, V2_LAST_PROTOCOL = 2 };

static const char V1_START[] = "PROXY ";
static const char V2_START[] = "\r\n\r\n\0\r\nQUIT\n";

static bool may_begin_with(struct span start, const char *text, size_t size)
{
    return start.size == 0 || memcmp(start.data, text, MIN(start.size, size)) == 0;
}

static bool decode_address(const char *family, const char *word, struct address *address)
{
    uint8_t ipv4[4];
    if (strcmp(family, "TCP6") == 0)
        return inet_pton(AF_INET6, word, address->bytes) == 1;
    if (strcmp(family, "TCP4") != 0 || inet_pton(AF_INET, word, ipv4) != 1)
        return false;
    *address = address_from_ipv4(ipv4);
    return true;
}

// Digits alone, and no leading zero.
static bool decode_port(const char *word, uint16_t *port)
{
    uint64_t number;
    struct error ignored;
    if (strchr(word, '_') || (word[0] == '0' && word[1]) ||
        !text_to_number(word, 0, UINT16_MAX, &number, &ignored))
        return false;
    *port = (uint16_t)number;
    return true;
}

// "PROXY TCP4 client server client-port server-port"
static bool decode_line(char *line, struct proxy_header *header)
{
    const char *words[V1_WORDS];
    for (size_t i = 0; i < V1_WORDS; i++)
        words[i] = line ? strsep(&line, " ") : "";
    if (strcmp(words[1], "UNKNOWN") == 0)
        return true;
    struct proxy_header server;
    return !line && decode_address(words[1], words[2], &header->address) &&
           decode_address(words[1], words[3], &server.address) &&
           decode_port(words[4], &header->port) && decode_port(words[5], &server.port);
}

static enum proxy_result decode_v1(struct span start, struct proxy_header *header)
{
    const uint8_t *end = memmem(start.data, MIN(start.size, V1_MAX_LINE), "\r\n", 2);
    if (!end)
        return start.size < V1_MAX_LINE ? PROXY_NEEDS_INPUT : PROXY_INVALID;
    char line[V1_MAX_LINE] = {0};
    size_t length = (size_t)(end - start.data);
    memcpy(line, start.data, length);
    header->size = length + 2;
    return strlen(line) == length && decode_line(line, header) ? PROXY_DECODED : PROXY_INVALID;
}

static enum proxy_result decode_v2(struct span start, struct proxy_header *header)
{
    if (start.size < V2_FIXED_SIZE)
        return PROXY_NEEDS_INPUT;
    uint8_t command = start.data[12], transport = start.data[13];
    header->size = V2_FIXED_SIZE + (size_t)load_be(start.data + 14, 2);
    if ((command != V2_LOCAL && command != V2_PROXY) || header->size > PROXY_MAX_HEADER)
        return PROXY_INVALID;
    if (start.size < header->size)
        return PROXY_NEEDS_INPUT;
    if (command == V2_LOCAL)
        return PROXY_DECODED;
    if (transport >> 4 > V2_LAST_FAMILY || (transport & 0xf) > V2_LAST_PROTOCOL)
        return PROXY_INVALID;
    if (transport != V2_TCP4 && transport != V2_TCP6)
        return PROXY_DECODED;

    // Two addresses, then two ports, the client's first.
    size_t width = transport == V2_TCP4 ? 4 : 16;
    const uint8_t *client = start.data + V2_FIXED_SIZE;
    if (header->size < V2_FIXED_SIZE + 2 * width + 4)
        return PROXY_INVALID;
    if (transport == V2_TCP4)
        header->address = address_from_ipv4(client);
    else
        memcpy(header->address.bytes, client, width);
    header->port = (uint16_t)load_be(client + 2 * width, 2);
    return PROXY_DECODED;
}

enum proxy_result proxy_decode(struct span start, struct proxy_header *header)
{
    *header = (struct proxy_header){0};
    if (may_begin_with(start, V2_START, sizeof V2_START - 1))
        return decode_v2(start, header);
    if (may_begin_with(start, V1_START, sizeof V1_START - 1))
        return decode_v1(start, header);
    return PROXY_INVALID;
}
