#include "wire/capture.h"
#include "support.h"

// Stored captures must open in every later release: never change these bytes.
#define VERSION_1 "54414c59434150 01  0102030405060708 03 0002 6162  0000000000000009 ff 0000"

static struct buffer out;
static struct error error;

// Copies the whole entries to `out`, and returns what is left.
static struct span copy_entries(struct span rest)
{
    out.size = 0;
    capture_encode_header(&out);
    cr_assert(capture_decode_header(&rest, &error));
    for (struct capture_entry entry; capture_next(&rest, &entry);)
        capture_encode(&out, &entry);
    return rest;
}

Test(capture, version_1_is_read_and_written)
{
    struct span file = support_unhex(VERSION_1), rest = file;
    struct capture_entry entry;
    cr_assert(capture_decode_header(&rest, &error) && capture_next(&rest, &entry));
    cr_assert(entry.arrival_us == 0x0102030405060708 && entry.record.kind == RECORD_BATCH);
    assert_bytes(entry.record.body, BYTES("ab"));
    copy_entries(file);
    assert_bytes(buffer_span(&out), file);
}

Test(capture, a_cut_file_gives_all_before_the_cut)
{
    struct span file = support_unhex(VERSION_1);
    for (size_t size = CAPTURE_HEADER_SIZE; size < file.size; size++) {
        struct span rest = copy_entries(support_copy((struct span){file.data, size}));
        assert_bytes(buffer_span(&out), (struct span){file.data, size < 21 ? 8 : 21});
        cr_assert_eq(out.size + rest.size, size);
    }
}

Test(capture, another_file_or_version_is_named)
{
    assert_fails(capture_decode_header(&BYTES(""), &error), &error, "not a capture");
    assert_fails(capture_decode_header(&BYTES("TALYCAP"), &error), &error, "not a capture");
    assert_fails(capture_decode_header(&BYTES("TALYCAT\1"), &error), &error, "not a capture");
    assert_fails(capture_decode_header(&BYTES("TALYCAP\2"), &error), &error, "version 2");
    cr_assert(capture_recognise(BYTES("TALYCAP\2")));
}

Test(capture, no_byte_of_a_damaged_file_is_lost_or_invented)
{
    struct random random = {1};
    for (int i = 0; i < 2000; i++) {
        struct span file = support_mutate(&random, support_unhex(VERSION_1)), start = file;
        if (!capture_decode_header(&start, &error))
            continue;
        struct span rest = copy_entries(file);
        buffer_put(&out, rest.data, rest.size);
        assert_bytes(buffer_span(&out), file);
    }
}
