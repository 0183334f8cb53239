// Hashing and Ed25519 verification of many inputs at once, one in each SIMD lane.
// Only public data may come here: nothing runs in constant time.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct lanes_hash {
    const uint8_t *data;
    size_t size;
    uint8_t *digest; // receives 32 bytes
};

// One signature over `label`, its terminating zero, and `message`.
struct lanes_signature {
    const uint8_t *key;       // 32 bytes
    const uint8_t *signature; // 64 bytes
    const char *label;        // at most 31 characters; NULL for a signature over `message` alone
    const uint8_t *message;
    size_t size;
    bool valid; // the verdict
};

// BLAKE2s-256 of each job. Any count will do; the more at once, the cheaper each.
void lanes_blake2s(const struct lanes_hash *jobs, size_t count);

// One thread's verifier, with a cache of at most `max_keys` keys that signed validly.
struct verifier;
struct verifier *verifier_new(size_t max_keys);
void verifier_free(struct verifier *verifier);

// Gives each job the verdict of libsodium's strict, cofactorless rule, whatever its neighbours are.
void verifier_check(struct verifier *verifier, struct lanes_signature *jobs, size_t count);

// Forgets the keys not used since the call before, so that memory follows those in use.
void verifier_forget_idle(struct verifier *verifier);

// How many keys are cached, and whether `key` is one of them.
size_t verifier_key_count(const struct verifier *verifier);
bool verifier_has_key(const struct verifier *verifier, const uint8_t *key);

// The back end in use: the fastest that this CPU runs, unless TALLYHO_BACKEND names another.
// If it names none that runs here, the first use of any function ends the process with one line.
const char *lanes_backend_name(void);

// The back ends that this CPU runs, fastest first; NULL past the last.
const char *lanes_backend_at(size_t index);

// For tests and benchmarks, while no other thread is in here. False if `name` does not run here.
bool lanes_backend_force(const char *name);
