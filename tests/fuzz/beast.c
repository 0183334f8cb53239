// A BEAST stream gives the same receptions however it is split, and they survive encoding.
#include "wire/beast.h"
#include "fuzz.h"

static struct buffer receptions(struct span stream, size_t piece_size)
{
    struct beast_parser parser = {0};
    struct buffer out = {0};
    while (stream.size) {
        struct span piece = span_take(&stream, piece_size);
        struct observation observation;
        for (enum beast_event event; (event = beast_next(&parser, &piece, &observation));) {
            require(beast_carries(&observation) == (event != BEAST_RECEIVER_ID));
            beast_encode(&out, &observation);
        }
    }
    return out;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer whole = receptions((struct span){data, size}, SIZE_MAX);
    struct buffer split = receptions((struct span){data, size}, 1 + size % 5);
    struct buffer again = receptions(buffer_span(&whole), SIZE_MAX);
    require(whole.size <= size && span_equal(buffer_span(&whole), buffer_span(&split)));
    require(span_equal(buffer_span(&whole), buffer_span(&again)));
    buffer_free(&whole);
    buffer_free(&split);
    buffer_free(&again);
    return 0;
}
