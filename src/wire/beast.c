#include "wire/beast.h"

enum { ESCAPE = 0x1a, TYPE_RECEIVER_ID = 0xe3, RECEIVER_ID_SIZE = 8, DATA_AT = 7 };
#define MLAT_ECHO_COUNTER UINT64_C(0xff004d4c4154)

// 0 for a type that is not read.
static size_t field_size(uint8_t type)
{
    switch (type) {
    case OBSERVATION_MODE_AC:
        return DATA_AT + 2;
    case OBSERVATION_SHORT:
        return DATA_AT + 7;
    case OBSERVATION_LONG:
        return DATA_AT + 14;
    case TYPE_RECEIVER_ID:
        return RECEIVER_ID_SIZE;
    default:
        return 0;
    }
}

static enum beast_event finish_frame(struct beast_parser *parser, struct observation *observation)
{
    static const uint8_t zeros[DATA_AT + 2];
    uint8_t type = parser->type;
    parser->type = 0;
    if (type == TYPE_RECEIVER_ID) {
        *observation = (struct observation){.data = {parser->fields, RECEIVER_ID_SIZE}};
        return BEAST_RECEIVER_ID;
    }
    *observation = (struct observation){
        .format = type,
        .counter = load_be(parser->fields, 6),
        .signal = parser->fields[6],
        .data = {parser->fields + DATA_AT, parser->have - (size_t)DATA_AT},
    };
    if (type == OBSERVATION_MODE_AC && memcmp(parser->fields, zeros, sizeof zeros) == 0)
        return BEAST_KEEP_ALIVE;
    return observation->counter == MLAT_ECHO_COUNTER ? BEAST_MLAT_ECHO : BEAST_RECEPTION;
}

// A lone 0x1a starts a frame wherever it stands, so a cut-off frame costs only itself.
static void begin_frame(struct beast_parser *parser, uint8_t type)
{
    if (parser->type)
        parser->skipped += 2U + parser->have;
    parser->type = field_size(type) ? type : 0;
    parser->skipped += parser->type ? 0 : 2;
    parser->have = 0;
}

enum beast_event beast_next(struct beast_parser *parser, struct span *input,
                            struct observation *observation)
{
    while (input->size) {
        uint8_t byte = *span_take(input, 1).data;
        bool was_escaped = parser->escaped;
        parser->escaped = byte == ESCAPE && !was_escaped;
        if (parser->escaped)
            continue;
        if (was_escaped && byte != ESCAPE) {
            begin_frame(parser, byte);
        } else if (!parser->type) {
            parser->skipped++;
        } else {
            parser->fields[parser->have++] = byte;
            if (parser->have == field_size(parser->type))
                return finish_frame(parser, observation);
        }
    }
    return BEAST_NEEDS_INPUT;
}

bool beast_carries(const struct observation *observation)
{
    return observation->format != TYPE_RECEIVER_ID &&
           field_size(observation->format) == DATA_AT + observation->data.size;
}

void beast_encode(struct buffer *out, const struct observation *observation)
{
    if (!beast_carries(observation))
        return;
    uint8_t fields[BEAST_MAX_FIELDS];
    store_be(fields, 6, observation->counter);
    fields[6] = observation->signal;
    memcpy(fields + DATA_AT, observation->data.data, observation->data.size);

    uint8_t *start = buffer_reserve(out, 2 + 2 * sizeof fields), *end = start;
    *end++ = ESCAPE;
    *end++ = observation->format;
    for (size_t i = 0; i < DATA_AT + observation->data.size; i++) {
        *end++ = fields[i];
        if (fields[i] == ESCAPE)
            *end++ = ESCAPE;
    }
    out->size += (size_t)(end - start);
}

void beast_encode_keep_alive(struct buffer *out)
{
    static const uint8_t zeros[2];
    beast_encode(out, &(struct observation){.format = OBSERVATION_MODE_AC, .data = {zeros, 2}});
}
