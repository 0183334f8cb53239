#include "crypto/aead.h"

#include <openssl/evp.h>
#include <pthread.h>

#include "base/memory.h"

// A context for each thread, not each session: it is 1 KB, and stays in the cache.
static pthread_key_t context_key;

static void free_context(void *context)
{
    EVP_CIPHER_CTX_free(context);
}

static void make_context_key(void)
{
    memory_require(pthread_key_create(&context_key, free_context) == 0);
}

static EVP_CIPHER_CTX *thread_context(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_context_key);
    EVP_CIPHER_CTX *context = pthread_getspecific(context_key);
    if (!context) {
        context = EVP_CIPHER_CTX_new();
        memory_require(context &&
                       EVP_CipherInit_ex(context, EVP_chacha20_poly1305(), NULL, NULL, NULL, 1) &&
                       pthread_setspecific(context_key, context) == 0);
    }
    return context;
}

static void update(EVP_CIPHER_CTX *context, struct span in, uint8_t *out)
{
    int written;
    memory_require(!in.size || EVP_CipherUpdate(context, out, &written, in.data, (int)in.size));
}

static EVP_CIPHER_CTX *begin(const uint8_t *key, const uint8_t *nonce, struct span associated,
                             bool sealing)
{
    EVP_CIPHER_CTX *context = thread_context();
    memory_require(EVP_CipherInit_ex(context, NULL, NULL, key, nonce, sealing));
    update(context, associated, NULL);
    return context;
}

size_t aead_seal(const uint8_t key[AEAD_KEY_SIZE], const uint8_t nonce[AEAD_NONCE_SIZE],
                 struct span associated, const struct span *parts, size_t count, uint8_t *out)
{
    EVP_CIPHER_CTX *context = begin(key, nonce, associated, true);
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        update(context, parts[i], out + size);
        size += parts[i].size;
    }
    int none;
    memory_require(EVP_CipherFinal_ex(context, out + size, &none) &&
                   EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, AEAD_TAG_SIZE, out + size));
    return size + AEAD_TAG_SIZE;
}

bool aead_open(const uint8_t key[AEAD_KEY_SIZE], const uint8_t nonce[AEAD_NONCE_SIZE],
               struct span associated, struct span sealed, uint8_t *out)
{
    if (sealed.size < AEAD_TAG_SIZE)
        return false;
    EVP_CIPHER_CTX *context = begin(key, nonce, associated, false);
    update(context, span_take(&sealed, sealed.size - AEAD_TAG_SIZE), out);
    int none;
    return EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, AEAD_TAG_SIZE,
                               (void *)sealed.data) &&
           EVP_CipherFinal_ex(context, out, &none);
}
