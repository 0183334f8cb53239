#include "plain.h"

#include <openssl/evp.h>
#include <sodium.h>
#include <time.h>

#include "base/memory.h"
#include "wire/form.h"

// Sealing comes first, since it makes what is then opened.
enum step { SEAL, OPEN, VERIFY, HASH, STEPS };
enum { TAG_SIZE = 16, WARM_UP = 50 };

static const char LABEL[] = "tally batch";

// Contexts are made once, and the bytes are in the cache: the libraries at their best.
struct stack {
    EVP_CIPHER_CTX *cipher;
    EVP_MD_CTX *hasher;
    EVP_MD *blake2s;
    size_t size;
    uint8_t record[MAX_PLAINTEXT], sealed[MAX_PLAINTEXT], tag[TAG_SIZE];
    uint8_t labelled[sizeof LABEL + MAX_BODY];
};

// For a least-squares line through (size, time).
struct fit {
    double count, size, size_squared, time, product;
};

void plain_offer(struct plain_sample *sample, struct span record, bool lasts)
{
    uint64_t seen = sample->offered++;
    uint64_t slot = seen < PLAIN_SAMPLES ? seen : random_below(&sample->random, seen + 1);
    if (slot >= PLAIN_SAMPLES)
        return;
    struct buffer *copy = &sample->items[slot].copy;
    copy->size = 0;
    if (!lasts)
        buffer_put(copy, record.data, record.size);
    sample->items[slot].record = lasts ? record : buffer_span(copy);
}

void plain_free(struct plain_sample *sample)
{
    for (size_t i = 0; i < PLAIN_SAMPLES; i++)
        buffer_free(&sample->items[i].copy);
}

static bool cipher(struct stack *stack, bool sealing)
{
    static const uint8_t KEY[32] = {1}, NONCE[12] = {0};
    const uint8_t *in = sealing ? stack->record : stack->sealed;
    uint8_t *out = sealing ? stack->sealed : stack->record;
    EVP_CIPHER_CTX *context = stack->cipher;
    int written;
    return EVP_CipherInit_ex(context, NULL, NULL, KEY, NONCE, sealing) &&
           EVP_CipherUpdate(context, out, &written, in, (int)stack->size) &&
           (sealing || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, TAG_SIZE, stack->tag)) &&
           EVP_CipherFinal_ex(context, out, &written) &&
           (!sealing || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, TAG_SIZE, stack->tag));
}

static bool take_step(struct stack *stack, enum step step)
{
    const uint8_t *body = stack->record + RECORD_HEADER_SIZE;
    size_t size = stack->size - RECORD_HEADER_SIZE, signed_size = size - SIGNATURE_SIZE;
    uint8_t digest[HASH_SIZE];
    if (step == VERIFY)
        return crypto_sign_verify_detached(body + signed_size, stack->labelled,
                                           sizeof LABEL + signed_size, body + 1) == 0;
    if (step == HASH)
        return EVP_DigestInit_ex(stack->hasher, stack->blake2s, NULL) &&
               EVP_DigestUpdate(stack->hasher, body, size) &&
               EVP_DigestFinal_ex(stack->hasher, digest, NULL);
    return cipher(stack, step == SEAL);
}

static double thread_micros(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static bool time_record(struct stack *stack, struct span record, struct fit fits[STEPS])
{
    stack->size = record.size;
    memcpy(stack->record, record.data, record.size);
    memcpy(stack->labelled + sizeof LABEL, record.data + RECORD_HEADER_SIZE,
           record.size - RECORD_HEADER_SIZE);
    double first = thread_micros(), before = thread_micros(), size = (double)record.size;
    double clock_cost = before - first;
    for (enum step step = 0; step < STEPS; step++) {
        if (!take_step(stack, step))
            return false;
        double after = thread_micros(), time = after - before - clock_cost;
        struct fit *fit = &fits[step];
        *fit = (struct fit){fit->count + 1, fit->size + size, fit->size_squared + size * size,
                            fit->time + time, fit->product + size * time};
        before = after;
    }
    return true;
}

// The sample's mean time, corrected for its mean size being a little off that of all batches.
static double fit_at(const struct fit *fit, double size)
{
    double spread = fit->size_squared - fit->size * fit->size / fit->count;
    double slope = spread > 1 ? (fit->product - fit->size * fit->time / fit->count) / spread : 0;
    return fit->time / fit->count + slope * (size - fit->size / fit->count);
}

bool plain_measure(const struct plain_sample *sample, double mean_size, struct plain_cost *cost,
                   struct error *error)
{
    struct stack *stack = memory_zeroed(1, sizeof *stack);
    struct fit fits[STEPS] = {0}, ignored[STEPS] = {0};
    memcpy(stack->labelled, LABEL, sizeof LABEL);
    stack->cipher = EVP_CIPHER_CTX_new();
    stack->hasher = EVP_MD_CTX_new();
    stack->blake2s = EVP_MD_fetch(NULL, "BLAKE2S-256", NULL);
    bool worked = stack->cipher && stack->hasher && stack->blake2s && sample->offered &&
                  EVP_CipherInit_ex(stack->cipher, EVP_chacha20_poly1305(), NULL, NULL, NULL, 1);
    for (size_t i = 0; worked && i < WARM_UP; i++)
        worked = time_record(stack, sample->items[0].record, ignored);
    for (size_t i = 0; worked && i < PLAIN_SAMPLES && i < sample->offered; i++)
        worked = time_record(stack, sample->items[i].record, fits);
    EVP_CIPHER_CTX_free(stack->cipher);
    EVP_MD_CTX_free(stack->hasher);
    EVP_MD_free(stack->blake2s);
    free(stack);
    if (!worked)
        return error_set(error, "the plain stack failed on a batch that was sent");
    *cost = (struct plain_cost){fit_at(&fits[OPEN], mean_size), fit_at(&fits[VERIFY], mean_size),
                                fit_at(&fits[HASH], mean_size), fit_at(&fits[SEAL], mean_size)};
    return true;
}
