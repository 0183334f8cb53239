// Times the lanes against libsodium and OpenSSL on the same records, in one run.
#include <math.h>
#include <openssl/evp.h>
#include <sodium.h>
#include <stdio.h>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"
#include "crypto/lanes/lanes.h"
#include "sim/chance.h"

enum { MAX_GROUP = 80, MAX_SIZE = 49000, MAX_PLAIN = 4000, REPEATS = 3 };

static const char label[] = "tally batch";

struct record {
    uint8_t key[32];
    uint8_t *text; // the label, the message and the signature
    size_t size;   // of the message
};

struct scenario {
    const char *name;
    bool world_sizes; // or 850 bytes each
    size_t keys, cache, group;
};

struct cost {
    double hash, verify; // microseconds for each record
};

static const struct scenario scenarios[] = {
    {"world", true, 4000, 32768, 24},
    {"world", true, 4000, 32768, 48},
    {"world", true, 4000, 32768, 80},
    {"world", true, 1000, 32768, 1},
    {"world", true, 1000, 32768, 3},
    {"850 B", false, 20000, 32768, 48},
    {"850 B", false, 1000, 32768, 3},
    {"850 B", false, 1000, 32768, 1},
    {"850 B, cache 10% short", false, 4000, 3600, 48},
    {"850 B, one-off keys", false, 1000, 0, 48},
    {"850 B, one-off keys", false, 1000, 0, 1},
};

// Log-normal, cut to the protocol's range, with a mean of 12.4 KB.
static size_t world_size(struct random *random)
{
    return fmin(fmax(9300 * exp(0.8 * chance_normal(random)), 200), MAX_SIZE);
}

static struct record *make_records(const struct scenario *scenario)
{
    struct random random = {1};
    struct record *records = memory_zeroed(scenario->keys, sizeof *records);
    for (struct record *record = records; record < records + scenario->keys; record++) {
        uint8_t seed[32], secret[64];
        random_fill(&random, seed, sizeof seed);
        crypto_sign_seed_keypair(record->key, secret, seed);
        record->size = (scenario->world_sizes ? world_size(&random) : 850) - crypto_sign_BYTES;
        size_t signed_size = sizeof label + record->size;
        record->text = memory_new(signed_size + crypto_sign_BYTES);
        randombytes_buf_deterministic(record->text, signed_size, seed);
        memcpy(record->text, label, sizeof label);
        crypto_sign_detached(record->text + signed_size, NULL, record->text, signed_size, secret);
    }
    return records;
}

// A relay hashes what it has just decrypted, so the bytes start in the cache. Tables do not.
static const uint8_t *receive(const struct record *record, size_t place)
{
    static uint8_t buffers[MAX_GROUP][sizeof label + MAX_SIZE];
    return memcpy(buffers[place], record->text, sizeof label + record->size + crypto_sign_BYTES);
}

static void require(bool success)
{
    if (success)
        return;
    fputs("a valid signature was refused, or a hash failed\n", stderr);
    exit(1);
}

static struct cost time_plain(const struct record *records, size_t count)
{
    EVP_MD *blake2s = EVP_MD_fetch(NULL, "BLAKE2s-256", NULL);
    struct cost cost = {0};
    for (const struct record *record = records; record < records + count; record++) {
        const uint8_t *text = receive(record, 0);
        size_t size = sizeof label + record->size;
        uint8_t digest[32];
        micros start = clock_now();
        require(EVP_Digest(text + sizeof label, record->size + crypto_sign_BYTES, digest, NULL,
                           blake2s, NULL));
        micros hashed = clock_now();
        require(!crypto_sign_verify_detached(text + size, text, size, record->key));
        cost.hash += (double)(hashed - start) / count;
        cost.verify += (double)(clock_now() - hashed) / count;
    }
    EVP_MD_free(blake2s);
    return cost;
}

static void time_group(struct cost *cost, struct verifier *verifier, const struct record *records,
                       size_t count)
{
    struct lanes_hash hashes[MAX_GROUP];
    struct lanes_signature signatures[MAX_GROUP];
    uint8_t digests[MAX_GROUP][32];
    for (size_t i = 0; i < count; i++) {
        const uint8_t *message = receive(&records[i], i) + sizeof label;
        size_t size = records[i].size;
        hashes[i] = (struct lanes_hash){message, size + crypto_sign_BYTES, digests[i]};
        signatures[i] =
            (struct lanes_signature){records[i].key, message + size, label, message, size};
    }
    micros start = clock_now();
    lanes_blake2s(hashes, count);
    micros hashed = clock_now();
    verifier_check(verifier, signatures, count);
    cost->hash += hashed - start;
    cost->verify += clock_now() - hashed;
    for (size_t i = 0; i < count; i++)
        require(signatures[i].valid);
}

static struct cost time_pass(const struct scenario *scenario, struct verifier *verifier,
                             const struct record *records)
{
    struct cost cost = {0};
    size_t done = 0;
    for (; done + scenario->group <= scenario->keys; done += scenario->group)
        time_group(&cost, verifier, records + done, scenario->group);
    return (struct cost){cost.hash / done, cost.verify / done};
}

static struct cost least(struct cost a, struct cost b)
{
    return (struct cost){fmin(a.hash, b.hash), fmin(a.verify, b.verify)};
}

static void run(const struct scenario *scenario)
{
    struct record *records = make_records(scenario);
    struct verifier *verifier = verifier_new(scenario->cache);
    for (int pass = 0; scenario->cache && pass < 3; pass++)
        time_pass(scenario, verifier, records);
    struct cost plain = {INFINITY, INFINITY}, lanes = plain;
    for (int i = 0; i < REPEATS; i++) {
        plain = least(plain, time_plain(records, fmin(scenario->keys, MAX_PLAIN)));
        lanes = least(lanes, time_pass(scenario, verifier, records));
    }
    printf("%-24s %6zu %6zu %8.2f %8.2f %8.2f %8.2f %6.1f\n", scenario->name, scenario->keys,
           scenario->group, lanes.hash, lanes.verify, plain.hash, plain.verify,
           (plain.hash + plain.verify) / (lanes.hash + lanes.verify));
    fflush(stdout);
    verifier_free(verifier);
    for (size_t i = 0; i < scenario->keys; i++)
        free(records[i].text);
    free(records);
}

int main(void)
{
    require(sodium_init() >= 0);
    printf("Back end %s (TALLYHO_BACKEND picks another). Microseconds a record, best of %d.\n",
           lanes_backend_name(), REPEATS);
    printf("%-24s %6s %6s %8s %8s %8s %8s %6s\n", "records", "keys", "group", "BLAKE2s", "verify",
           "OpenSSL", "sodium", "ratio");
    for (size_t i = 0; i < COUNT(scenarios); i++)
        run(&scenarios[i]);
}
