#include "wire/uat.h"
#include "support.h"

#define SHORT "000102030405060708090a0b0c0d0e0f1011"

static struct uat_parser parser;

static struct buffer reencode(struct span stream, size_t piece_size)
{
    struct buffer out = {0};
    parser = (struct uat_parser){0};
    while (stream.size) {
        struct span piece = span_take(&stream, piece_size);
        for (struct observation observation; uat_next(&parser, &piece, &observation);)
            uat_encode(&out, &observation);
    }
    return out;
}

Test(uat, fields_give_the_counter_and_the_signal)
{
    static const struct {
        const char *line;
        uint64_t counter;
        uint8_t signal;
    } cases[] = {
        {"-" SHORT ";\n", 0, 0},
        {"\xef\xbb\xbf -" SHORT ";rs=2;rssi=-6.0;t=1.5; \r\n", 1500000, 128},
        {"-" SHORT ";t=1604047960.0940019;rssi=3\n", 1604047960094001 % (UINT64_C(1) << 48), 255},
        {"-" SHORT ";rt=7;rssi=nan;\n", 0, 0},
        {"-" SHORT ";t=;rssi=;\n", 0, 0},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct span input = span_of_text(cases[i].line);
        struct observation found;
        cr_assert(uat_next(&parser, &input, &found), "case %zu", i);
        cr_assert(found.counter == cases[i].counter && found.signal == cases[i].signal, "%zu", i);
        assert_bytes(found.data, support_unhex(SHORT));
    }
}

Test(uat, other_lines_cost_only_themselves)
{
    struct buffer text = {0};
    buffer_printf(&text, "# note\n\n+" SHORT ";\n-" SHORT "00;\n-" SHORT "\n-" SHORT "z;\n");
    buffer_printf(&text, "-" SHORT ";%*s\n-" SHORT ";\n", UAT_MAX_LINE, "x");
    struct buffer out = reencode(buffer_span(&text), SIZE_MAX);
    assert_bytes(buffer_span(&out), BYTES("-" SHORT ";\n"));
    buffer_free(&out);
    buffer_free(&text);
}

Test(uat, every_size_and_signal_survives_encoding)
{
    struct random random = {1};
    struct buffer line = {0};
    for (int signal = 0; signal < 256; signal++, line.size = 0) {
        size_t size = (size_t[]){18, 34, UAT_UPLINK_SIZE}[signal % 3];
        struct observation sent = {size == UAT_UPLINK_SIZE ? 'U' : 'D', (uint8_t)signal, 0,
                                   support_random(&random, size)},
                           found;
        uat_encode(&line, &sent);
        struct span input = buffer_span(&line);
        cr_assert(uat_next(&parser, &input, &found));
        cr_assert(found.format == sent.format && found.signal == signal);
        assert_bytes(found.data, sent.data);
    }
    buffer_free(&line);
}

Test(uat, a_damaged_stream_reads_the_same_however_it_is_split)
{
    struct random random = {2};
    for (int round = 0; round < 2000; round++) {
        struct span stream =
            support_mutate(&random, BYTES("-" SHORT ";rssi=-9;\n-" SHORT ";t=5;\n"));
        struct buffer whole = reencode(stream, SIZE_MAX), split = reencode(stream, 1 + round % 7);
        assert_bytes(buffer_span(&split), buffer_span(&whole));
        buffer_free(&whole);
        buffer_free(&split);
    }
}
