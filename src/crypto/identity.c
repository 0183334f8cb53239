#include "crypto/identity.h"

#include <errno.h>
#include <openssl/evp.h>
#include <sodium.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

enum { MAX_KEY_FILE_SIZE = 4096 };

static EVP_MD *blake2s;

bool crypto_init(struct error *error)
{
    if (sodium_init() < 0)
        return error_set(error, "libsodium cannot start");
    if (!blake2s && !(blake2s = EVP_MD_fetch(NULL, "BLAKE2S-256", NULL)))
        return error_set(error, "OpenSSL offers no BLAKE2s: enable its default provider");
    return true;
}

void hash_parts(uint8_t digest[HASH_SIZE], const struct span *parts, size_t count)
{
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool good = context && EVP_DigestInit_ex(context, blake2s, NULL);
    for (size_t i = 0; good && i < count; i++)
        good = EVP_DigestUpdate(context, parts[i].data, parts[i].size);
    memory_require(good && EVP_DigestFinal_ex(context, digest, NULL));
    EVP_MD_CTX_free(context);
}

struct key_text key_text(const struct key *key)
{
    struct key_text out;
    sodium_bin2base64(out.text, sizeof out.text, key->bytes, KEY_SIZE,
                      sodium_base64_VARIANT_ORIGINAL);
    return out;
}

static bool decode(const char *text, uint8_t bytes[KEY_SIZE])
{
    struct span trimmed = text_trim(span_of_text(text));
    while (trimmed.size && trimmed.data[trimmed.size - 1] == '=')
        trimmed.size--;
    // libsodium 1.0.18 reads every byte above 127 as '/' where char is signed.
    for (size_t i = 0; i < trimmed.size; i++) {
        if (trimmed.data[i] > 127)
            return false;
    }
    size_t size;
    return sodium_base642bin(bytes, KEY_SIZE, (const char *)trimmed.data, trimmed.size, " \t\r\n",
                             &size, NULL, sodium_base64_VARIANT_ORIGINAL_NO_PADDING) == 0 &&
           size == KEY_SIZE;
}

bool key_parse(const char *text, struct key *key, struct error *error)
{
    return decode(text, key->bytes) ||
           error_set(error, "'%s' is not a key: 44 base64 characters, as `tallyho pubkey` prints",
                     text);
}

bool key_parse_public(const char *text, struct key *key, struct error *error)
{
    uint8_t noise_public[KEY_SIZE];
    if (!key_parse(text, key, error))
        return false;
    // Not quoted: most often it is a secret seed, pasted by mistake.
    return key_to_noise(key, noise_public) ||
           error_set(error, "that is no public key: use what `tallyho pubkey FILE` prints, "
                            "not the file's content");
}

bool option_key(const struct option_spec *spec, const char *text, void *field, struct error *error)
{
    (void)spec;
    return key_parse_public(text, field, error);
}

bool key_to_noise(const struct key *key, uint8_t noise_public[KEY_SIZE])
{
    return crypto_sign_ed25519_pk_to_curve25519(noise_public, key->bytes) == 0;
}

void key_hint(const uint8_t noise_public[KEY_SIZE], uint8_t hint[HINT_SIZE])
{
    uint8_t digest[HASH_SIZE];
    hash_parts(digest, &(struct span){noise_public, KEY_SIZE}, 1);
    memcpy(hint, digest, HINT_SIZE);
}

void identity_from_seed(struct identity *identity, const uint8_t seed[KEY_SIZE])
{
    crypto_sign_seed_keypair(identity->key.bytes, identity->signing_secret, seed);
    crypto_sign_ed25519_sk_to_curve25519(identity->noise_secret, identity->signing_secret);
    crypto_scalarmult_base(identity->noise_public, identity->noise_secret);
    key_hint(identity->noise_public, identity->hint);
}

void identity_generate(struct identity *identity)
{
    uint8_t seed[KEY_SIZE];
    randombytes_buf(seed, sizeof seed);
    identity_from_seed(identity, seed);
    sodium_memzero(seed, sizeof seed);
}

bool identity_load(struct identity *identity, const char *path, struct error *error)
{
    struct buffer text = {0};
    uint8_t seed[KEY_SIZE];
    bool loaded = file_read_text(path, MAX_KEY_FILE_SIZE, &text, error);
    if (!loaded && errno == ENOENT)
        error_format(error, "%s; `tallyho keygen FILE` makes a key", error->text);
    else if (!loaded && errno == EACCES)
        error_format(error, "%s; give the key file to the user that runs tallyho", error->text);
    else if (loaded && !decode((char *)text.data, seed))
        loaded = error_set(error,
                           "%s is not a key file: expected one line of 44 base64 characters, as "
                           "`tallyho keygen` writes",
                           path);
    if (loaded)
        identity_from_seed(identity, seed);
    sodium_memzero(seed, sizeof seed);
    if (text.data)
        sodium_memzero(text.data, text.capacity);
    buffer_free(&text);
    return loaded;
}

bool identity_create(struct identity *identity, const char *path, struct error *error)
{
    if (access(path, F_OK) == 0)
        return error_set(error, "%s exists, and a key is never overwritten: choose another name",
                         path);
    struct key seed;
    identity_generate(identity);
    crypto_sign_ed25519_sk_to_seed(seed.bytes, identity->signing_secret);
    struct key_text line = key_text(&seed);
    line.text[sizeof line.text - 1] = '\n';
    bool saved = file_create(path, (struct span){(uint8_t *)line.text, sizeof line.text}, error);
    sodium_memzero(&seed, sizeof seed);
    sodium_memzero(&line, sizeof line);
    return saved;
}

bool identity_load_or_create(struct identity *identity, const char *path, struct error *error)
{
    bool missing = access(path, F_OK) != 0 && errno == ENOENT;
    return (missing ? identity_create : identity_load)(identity, path, error);
}

void identity_wipe(struct identity *identity)
{
    sodium_memzero(identity, sizeof *identity);
}
