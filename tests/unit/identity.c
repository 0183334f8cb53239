#include "crypto/identity.h"
#include "support.h"

// The seed is the bytes 0 to 31. The rest is what tests/interop/tally.py derives from it.
#define SEED "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8"
#define PUBLIC "A6EHv/POEL4dcN0Y50vAmWfk1jCbpQ1fHdyGZBJVMbg="
#define HINT "399ea1864e00255f"

static struct identity identity;
static struct error error;

static bool load(struct span content)
{
    identity_wipe(&identity);
    return identity_load(&identity, support_file("key", content), &error);
}

Test(identity, derives_its_keys_and_hint_from_the_seed)
{
    cr_assert(load(BYTES(SEED "=\n")), "%s", error.text);
    assert_text(key_text(&identity.key).text, PUBLIC);
    assert_bytes((struct span){identity.hint, HINT_SIZE}, support_unhex(HINT));
    uint8_t converted[KEY_SIZE];
    cr_assert(key_to_noise(&identity.key, converted));
    cr_assert_arr_eq(converted, identity.noise_public, KEY_SIZE);
}

Test(identity, a_key_file_reads_the_same_however_it_was_saved)
{
    static const char *const files[] = {SEED, SEED "=\r\n", "\xef\xbb\xbf" SEED "=\n",
                                        "\n  \"" SEED "=\" \n\n"};
    for (size_t i = 0; i < COUNT(files); i++) {
        cr_assert(load(span_of_text(files[i])), "file %zu: %s", i, error.text);
        assert_text(key_text(&identity.key).text, PUBLIC);
    }
}

Test(identity, another_file_is_refused_and_never_quoted)
{
    static const char *const files[] = {"", &SEED[1], SEED "A", SEED "=\n" SEED "=\n", "k=" SEED};
    for (size_t i = 0; i < COUNT(files); i++) {
        assert_fails(load(span_of_text(files[i])), &error, "is not a key file");
        cr_assert_null(strstr(error.text, &SEED[20]));
    }
    assert_fails(identity_load(&identity, support_path("absent"), &error), &error, "keygen");
}

Test(identity, is_created_once_and_then_loaded)
{
    const char *path = support_path("key");
    struct identity again;
    cr_assert(identity_load_or_create(&identity, path, &error));
    assert_fails(identity_create(&again, path, &error), &error, "never overwritten");
    cr_assert(identity_load_or_create(&again, path, &error));
    cr_assert(key_equal(&identity.key, &again.key));

    support_file("key", BYTES("damaged"));
    assert_fails(identity_load_or_create(&again, path, &error), &error, "not a key file");
    assert_bytes(support_read(path), BYTES("damaged"));
}

Test(key, takes_no_byte_outside_base64_for_a_digit)
{
    for (int byte = 1; byte < 256; byte++) {
        char text[] = PUBLIC;
        text[5] = (char)byte;
        struct key key;
        if (key_parse(text, &key, &error))
            assert_text(key_text(&key).text, text);
    }
}

Test(key, reads_back_from_its_text)
{
    struct random random = {1};
    for (int i = 0; i < 500; i++) {
        struct key key, read;
        random_fill(&random, key.bytes, KEY_SIZE);
        cr_assert(key_parse(key_text(&key).text, &read, &error) && key_equal(&key, &read));
    }
}

Test(key, a_public_one_must_be_a_point_that_a_party_can_hold)
{
    struct key key = {0};
    assert_fails(key_parse_public(key_text(&key).text, &key, &error), &error, "no public key");
    assert_fails(key_parse_public("abc", &key, &error), &error, "'abc' is not a key");
    cr_assert(key_parse_public(" " PUBLIC "\n", &key, &error));
}
