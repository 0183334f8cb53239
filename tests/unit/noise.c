#include <jansson.h>
#include <sodium.h>

#include "crypto/noise.h"
#include "support.h"

enum { INITIATOR, RESPONDER, ROOM = 1024 };

static struct side {
    struct noise_handshake handshake;
    struct noise_cipher sending, receiving;
} sides[2];

static void begin(int role, struct span prologue, const uint8_t *secret, const uint8_t *ephemeral,
                  const uint8_t *remote)
{
    struct noise_pair pair;
    memcpy(pair.secret, secret, KEY_SIZE);
    crypto_scalarmult_base(pair.public, secret);
    noise_initialize(&sides[role].handshake, prologue, &pair, remote, ephemeral);
}

// Messages are numbered from 0, and the sides take turns.
static struct span write_message(size_t number, struct span payload)
{
    struct side *side = &sides[number % 2];
    uint8_t message[ROOM];
    if (number >= 2)
        return support_copy(
            (struct span){message, noise_seal(&side->sending, &payload, 1, message)});
    cr_assert(
        (number ? noise_write_second : noise_write_first)(&side->handshake, payload, message));
    noise_split(&side->handshake, &side->sending, &side->receiving);
    size_t overhead = number ? NOISE_SECOND_OVERHEAD : NOISE_FIRST_OVERHEAD;
    return support_copy((struct span){message, payload.size + overhead});
}

static bool read_message(size_t number, struct span message, uint8_t *payload)
{
    struct side *side = &sides[1 - number % 2];
    if (number >= 2)
        return noise_open(&side->receiving, message, payload);
    bool read = (number ? noise_read_second : noise_read_first)(&side->handshake, message, payload);
    noise_split(&side->handshake, &side->sending, &side->receiving);
    return read;
}

static void assert_reads(size_t number, struct span message, struct span expected)
{
    uint8_t payload[ROOM];
    cr_assert(read_message(number, message, payload), "message %zu", number);
    assert_bytes((struct span){payload, expected.size}, expected);
}

static struct span field(const json_t *object, const char *name)
{
    return support_unhex(json_string_value(json_object_get(object, name)));
}

static void check_vector(const json_t *vector)
{
    begin(INITIATOR, field(vector, "init_prologue"), field(vector, "init_static").data,
          field(vector, "init_ephemeral").data, field(vector, "init_remote_static").data);
    begin(RESPONDER, field(vector, "resp_prologue"), field(vector, "resp_static").data,
          field(vector, "resp_ephemeral").data, NULL);
    const json_t *messages = json_object_get(vector, "messages");
    cr_assert_geq(json_array_size(messages), 4);
    for (size_t i = 0; i < json_array_size(messages); i++) {
        struct span payload = field(json_array_get(messages, i), "payload");
        struct span ciphertext = field(json_array_get(messages, i), "ciphertext");
        assert_bytes(write_message(i, payload), ciphertext);
        assert_reads(i, ciphertext, payload);
    }
    for (int role = 0; role < 2 && json_object_get(vector, "handshake_hash"); role++)
        assert_bytes((struct span){sides[role].handshake.hash, HASH_SIZE},
                     field(vector, "handshake_hash"));
}

Test(noise, passes_the_official_vectors_in_both_roles)
{
    json_t *file = json_loads((const char *)support_data("vectors/noise-ik.json").data, 0, NULL);
    const json_t *vectors = json_object_get(file, "vectors");
    cr_assert_geq(json_array_size(vectors), 2);
    for (size_t i = 0; i < json_array_size(vectors); i++)
        check_vector(json_array_get(vectors, i));
    json_decref(file);
}

static void begin_both(struct random *random, struct span responders_prologue)
{
    const uint8_t *secrets = support_random(random, 4 * KEY_SIZE).data;
    begin(RESPONDER, responders_prologue, secrets, secrets + KEY_SIZE, NULL);
    begin(INITIATOR, BYTES("prologue"), secrets + 2 * KEY_SIZE, secrets + 3 * KEY_SIZE,
          sides[RESPONDER].handshake.s.public);
}

Test(noise, carries_payloads_both_ways_and_refuses_any_change)
{
    struct random random = {1};
    begin_both(&random, BYTES("prologue"));
    for (size_t number = 0; number < 6; number++) {
        struct span payload = support_random(&random, random_below(&random, 40));
        struct span message = write_message(number, payload);
        struct side reader = sides[1 - number % 2];
        for (int i = 0; i < 60; i++) {
            uint8_t ignored[ROOM];
            struct span changed = support_mutate(&random, message);
            cr_assert_eq(read_message(number, changed, ignored), span_equal(changed, message));
            sides[1 - number % 2] = reader;
        }
        assert_reads(number, message, payload);
    }
    cr_assert_arr_eq(sides[RESPONDER].handshake.rs, sides[INITIATOR].handshake.s.public, KEY_SIZE);
}

Test(noise, refuses_another_prologue_and_a_key_of_small_order)
{
    uint8_t ignored[ROOM], zeros[KEY_SIZE] = {0};
    begin_both(&(struct random){2}, BYTES("other"));
    cr_assert_not(read_message(0, write_message(0, BYTES("")), ignored));
    begin(INITIATOR, BYTES(""), zeros, zeros, zeros);
    cr_assert_not(noise_write_first(&sides[INITIATOR].handshake, BYTES(""), ignored));
}
