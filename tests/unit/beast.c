#include "wire/beast.h"
#include "support.h"

static struct beast_parser parser;
static struct buffer again; // the receptions, encoded anew
static size_t events[BEAST_RECEIVER_ID + 1];

static void read_stream(struct span stream, size_t piece_size)
{
    parser = (struct beast_parser){0};
    again.size = 0;
    memset(events, 0, sizeof events);
    while (stream.size) {
        struct span piece = span_take(&stream, piece_size);
        struct observation observation;
        for (enum beast_event event; (event = beast_next(&parser, &piece, &observation));) {
            events[event]++;
            if (event == BEAST_RECEPTION)
                beast_encode(&again, &observation);
        }
    }
}

#define FRAME "1a32 00001a1a000001 1a1a 5d4ca1231a1a001a1a"

Test(beast, an_escape_is_doubled_in_every_field)
{
    struct span frame = support_unhex(FRAME), input = frame;
    struct observation observation;
    cr_assert(beast_next(&parser, &input, &observation) == BEAST_RECEPTION && input.size == 0);
    cr_assert(observation.format == '2' && observation.counter == 0x1a000001);
    cr_assert_eq(observation.signal, 0x1a);
    assert_bytes(observation.data, support_unhex("5d4ca1231a001a"));
    beast_encode(&again, &observation);
    assert_bytes(buffer_span(&again), frame);
}

Test(beast, frames_that_are_no_reception_are_told_apart)
{
    read_stream(support_unhex("1a31 000000000000 00 0000"             // keep-alive
                              "1a32 ff004d4c4154 00 01020304050607"   // MLAT echo
                              "1ae3 0102030405061a1a08"               // receiver id
                              "1a34 000000000000 00 1a1a3200" FRAME), // status
                1);
    cr_assert(events[BEAST_KEEP_ALIVE] == 1 && events[BEAST_MLAT_ECHO] == 1);
    cr_assert(events[BEAST_RECEIVER_ID] == 1 && parser.skipped > 0);
    assert_bytes(buffer_span(&again), support_unhex(FRAME));
    again.size = 0;
    beast_encode_keep_alive(&again);
    assert_bytes(buffer_span(&again), support_unhex("1a31 000000000000 00 0000"));
}

Test(beast, noise_or_a_cut_frame_costs_only_itself)
{
    read_stream(support_unhex("aabb" FRAME "1a33 010203" FRAME), SIZE_MAX);
    assert_bytes(buffer_span(&again), support_unhex(FRAME FRAME));
    cr_assert_eq(parser.skipped, 7);
}

Test(beast, carries_only_mode_ac_and_mode_s_of_the_right_length)
{
    static const uint8_t data[40];
    for (int format = 0; format <= UINT8_MAX; format++) {
        for (size_t size = 0; size < sizeof data; size++) {
            again.size = 0;
            beast_encode(&again, &(struct observation){format, .data = {data, size}});
            cr_assert_eq(again.size != 0, (format == '1' && size == 2) ||
                                              (format == '2' && size == 7) ||
                                              (format == '3' && size == 14));
        }
    }
}

static struct span random_stream(struct random *random, size_t frames)
{
    static const size_t sizes[] = {2, 7, 14};
    again.size = 0;
    for (size_t i = 0; i < frames; i++) {
        uint8_t bytes[BEAST_MAX_FIELDS];
        for (size_t at = 0; at < sizeof bytes; at++)
            bytes[at] = "\x1a\x1a\x31\x33\xe3\x7f"[random_below(random, 6)];
        size_t type = random_below(random, 3);
        beast_encode(&again,
                     &(struct observation){
                         '1' + type, bytes[6], load_be(bytes, 6), {bytes + 7, sizes[type]}});
    }
    return support_copy(buffer_span(&again));
}

Test(beast, a_stream_reads_back_however_it_is_split_and_recovers_from_damage)
{
    struct random random = {1};
    for (size_t round = 1; round < 400; round++) {
        struct span stream = random_stream(&random, 30);
        read_stream(stream, round);
        assert_bytes(buffer_span(&again), stream);
        cr_assert_eq(parser.skipped, 0);

        uint8_t *damaged = (uint8_t *)support_copy(stream).data;
        damaged[random_below(&random, stream.size)] ^= 1 + random_below(&random, UINT8_MAX);
        read_stream((struct span){damaged, stream.size}, round);
        cr_assert_geq(events[BEAST_RECEPTION], 28);
    }
}

Test(beast, real_captures_give_their_known_counts)
{
    read_stream(support_data("beast/adsbmap-2026.beast"), 1000);
    cr_assert(events[BEAST_RECEPTION] == 4600 && events[BEAST_KEEP_ALIVE] == 5);
    read_stream(support_data("beast/aeromux-readsb.beast"), 1000);
    cr_assert_eq(events[BEAST_RECEPTION], 23778);
    read_stream(support_data("beast/mlatrust-2023.beast"), 1000);
    cr_assert_eq(events[BEAST_RECEPTION], 2827);
    read_stream(support_data("beast/planewatch-1k.beast"), 1000);
    cr_assert_geq(events[BEAST_RECEIVER_ID], 2);
}
