#include <sodium.h>

#include "support.h"
#include "wire/batch.h"
#include "wire/positions.h"
#include "wire/receiver_info.h"

static struct identity signer;
static struct chain chain = {.boot = 0x0102030405060708};
static struct buffer out;

static void make_signer(void)
{
    identity_from_seed(&signer, (uint8_t[KEY_SIZE]){1});
}

TestSuite(form, .init = make_signer);

// The form just encoded.
static struct form take_form(void)
{
    struct span rest = support_copy(buffer_span(&out));
    out.size = 0;
    struct record record;
    struct form form;
    cr_assert(record_next(&rest, &record) && rest.size == 0 && form_decode(record, &form));
    cr_assert(form.format == 1 && key_equal(form.key, &signer.key));
    return form;
}

static bool verifies(const struct form *form)
{
    struct verifier *verifier = verifier_new(1);
    struct lanes_signature job = form_signature(form);
    verifier_check(verifier, &job, 1);
    verifier_free(verifier);
    return job.valid;
}

// Also that no other kind, and no changed byte, passes.
static void assert_signed(struct form form, uint8_t kind, const char *label)
{
    size_t size = form.body.size - SIGNATURE_SIZE;
    buffer_put(&out, label, strlen(label) + 1);
    buffer_put(&out, form.body.data, size);
    cr_assert_eq(
        crypto_sign_verify_detached(form.body.data + size, out.data, out.size, signer.key.bytes),
        0);
    out.size = 0;
    cr_assert_eq(form.kind, kind);
    for (int other = 0; other <= UINT8_MAX; other++) {
        struct form relabelled;
        bool decoded = form_decode((struct record){other, form.body}, &relabelled);
        cr_assert_eq(decoded && verifies(&relabelled), other == kind);
    }
    for (size_t i = 0; i < form.body.size; i += 7) {
        ((uint8_t *)form.body.data)[i] ^= 1;
        cr_assert_not(verifies(&form));
        ((uint8_t *)form.body.data)[i] ^= 1;
    }
}

static struct form sample_batch(uint8_t kind)
{
    struct buffer packed = {0};
    observation_encode(&packed, &(struct observation){'1', 0x5a, 0xf10203040506, BYTES("ab")});
    observation_encode(&packed, &(struct observation){'?', 0, 0, BYTES("")});
    struct batch batch = {3, 4, 5, .count = 2, .observations = buffer_span(&packed)};
    batch_encode(&out, kind, &batch, &chain, &signer);
    buffer_free(&packed);
    return take_form();
}

static struct form sample_info(bool located)
{
    struct receiver_info info = {7, located, {-1, 2, -3, 4}, 9, BYTES("sw"), 1, &(struct key){{8}}};
    receiver_info_encode(&out, &info, &signer);
    return take_form();
}

static struct form sample_positions(void)
{
    struct fix fixes[] = {{0x4ca123, 2, -3, 4, FIX_NO_ALTITUDE, 6, 7}, {1}};
    positions_encode(&out, 9, fixes, 2, &chain, &signer);
    return take_form();
}

#define ZEROS_15 "000000000000000000000000000000"

Test(form, each_is_signed_under_its_own_label)
{
    assert_signed(sample_batch(RECORD_BATCH), 0x03, "tally batch");
    assert_signed(sample_info(true), 0x04, "tally receiver");
    assert_signed(sample_batch(RECORD_RELAY_BATCH), 0x0b, "tally relay batch");
    assert_signed(sample_positions(), 0x0c, "tally positions");
}

Test(form, batch_has_the_specified_layout)
{
    struct form form = sample_batch(RECORD_BATCH);
    assert_bytes((struct span){form.body.data + 33, 16},
                 support_unhex("0102030405060708 0000000000000000"));
    assert_bytes(form.content, support_unhex("00000003 0000000000000004 00000005" ZEROS_15 ZEROS_15
                                             "0000 00000002 31 f10203040506 5a 0002 6162"
                                             "3f 000000000000 00 0000"));
    struct batch batch;
    struct observation first, second;
    cr_assert(batch_decode(&form, &batch) && batch_is_whole(batch));
    cr_assert(batch.epoch == 3 && batch.wall_ms == 4 && batch.dropped == 5);
    cr_assert(batch_next(&batch, &first) && batch_next(&batch, &second));
    cr_assert(first.format == '1' && first.counter == 0xf10203040506 && first.signal == 0x5a);
    assert_bytes(first.data, BYTES("ab"));
    cr_assert(second.format == '?' && !batch_next(&batch, &second));
}

Test(form, a_chain_numbers_and_links_its_batches)
{
    struct form first = sample_batch(RECORD_BATCH), second = sample_batch(RECORD_BATCH);
    uint8_t identity[HASH_SIZE];
    lanes_blake2s(&(struct lanes_hash){first.body.data, first.body.size, identity}, 1);
    struct batch batch;
    cr_assert(batch_decode(&second, &batch) && second.sequence == 1 && second.boot == chain.boot);
    assert_bytes((struct span){batch.previous, HASH_SIZE}, (struct span){identity, HASH_SIZE});
    cr_assert_neq(chain_new().boot, chain_new().boot);
}

Test(form, receiver_info_has_the_specified_layout)
{
    struct form form = sample_info(true);
    assert_bytes(form.content, support_unhex("0000000000000007 01 ffffffff 00000002 fffffffd"
                                             "00000004 09 02 7377 01 0800" ZEROS_15 ZEROS_15));
    struct receiver_info info;
    cr_assert(receiver_info_decode(&form, &info) && info.issued_ms == 7 && info.located);
    cr_assert_arr_eq(&info.site, (&(struct site){-1, 2, -3, 4}), sizeof info.site);
    cr_assert(info.relay_count == 1 && info.relays->bytes[0] == 8);
    assert_text(receiver_clock_name(info.clock), "other");
    assert_text(receiver_clock_name(4), "radarcape_gps");

    form = sample_info(false);
    assert_bytes(form.content,
                 support_unhex("0000000000000007 00 09 02 7377 01 0800" ZEROS_15 ZEROS_15));
    cr_assert(receiver_info_decode(&form, &info) && !info.located);
    assert_bytes(info.software, BYTES("sw"));
}

Test(form, positions_has_the_specified_layout)
{
    struct form form = sample_positions();
    assert_bytes((struct span){form.content.data, 12 + FIX_SIZE},
                 support_unhex("0000000000000009 00000002 004ca123 0000000000000002"
                               "fffffffd 00000004 80000000 00000006 0007"));
    struct positions positions;
    cr_assert(positions_decode(&form, &positions) && positions.issued_ms == 9);
    struct fix fix = positions_fix(&positions, 0);
    cr_assert(fix.address == 0x4ca123 && fix.time_ms == 2 && fix.lat_e7 == -3 && fix.lon_e7 == 4);
    cr_assert(fix.alt_ft == FIX_NO_ALTITUDE && fix.sigma_m == 6 && fix.receivers == 7);
    cr_assert(positions.count == 2 && positions_fix(&positions, 1).address == 1);

    static const struct fix most[MAX_FIXES];
    positions_encode(&out, 0, most, MAX_FIXES, &chain, &signer);
    cr_assert(out.size <= MAX_PLAINTEXT && out.size + FIX_SIZE > MAX_PLAINTEXT);
}

Test(form, needs_its_prefix_and_signature_in_any_format)
{
    static const uint8_t body[200] = {2};
    for (size_t size = 0; size < sizeof body; size++) {
        struct form form;
        struct span bytes = {body, size};
        cr_assert_eq(form_decode((struct record){RECORD_BATCH, bytes}, &form), size >= 49 + 64);
        cr_assert_eq(form_decode((struct record){RECORD_RECEIVER_INFO, bytes}, &form),
                     size >= 33 + 64);
    }
}

// How many of the three decoders take the whole of it.
static int readers_of(const struct form *form)
{
    struct batch batch;
    return (batch_decode(form, &batch) && batch_is_whole(batch)) +
           receiver_info_decode(form, &(struct receiver_info){0}) +
           positions_decode(form, &(struct positions){0});
}

Test(form, content_cut_short_or_of_another_format_fails_while_extra_bytes_pass)
{
    struct form forms[] = {sample_batch(RECORD_BATCH), sample_batch(RECORD_RELAY_BATCH),
                           sample_info(true), sample_info(false), sample_positions()};
    struct random random = {1};
    for (size_t i = 0; i < COUNT(forms); i++) {
        struct form form = forms[i];
        for (int round = 0; round < 500; round++) {
            form.content = support_mutate(&random, forms[i].content);
            cr_assert_leq(readers_of(&form), 1);
        }
        for (size_t size = 0; size < forms[i].content.size + SIGNATURE_SIZE; size++) {
            form.content = support_copy((struct span){forms[i].content.data, size});
            cr_assert_eq(readers_of(&form), size >= forms[i].content.size, "%zu, %zu", i, size);
        }
        form.format = 2;
        cr_assert_eq(readers_of(&form), 0);
    }
}
