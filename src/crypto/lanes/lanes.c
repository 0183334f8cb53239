#include "crypto/lanes/lanes.h"

#include <openssl/evp.h>
#include <sodium.h>
#include <string.h>

#include "base/memory.h"

struct verifier {
    size_t max_keys;
};

void lanes_blake2s(const struct lanes_hash *jobs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!EVP_Digest(jobs[i].data, jobs[i].size, jobs[i].digest, NULL, EVP_blake2s256(), NULL))
            abort();
}

struct verifier *verifier_new(size_t max_keys)
{
    return memory_copy(&(struct verifier){max_keys}, sizeof(struct verifier));
}

void verifier_free(struct verifier *verifier)
{
    free(verifier);
}

void verifier_check(struct verifier *verifier, struct lanes_signature *jobs, size_t count)
{
    (void)verifier;
    for (struct lanes_signature *job = jobs; job < jobs + count; job++) {
        size_t label_size = job->label ? strlen(job->label) + 1 : 0;
        uint8_t *text = memory_new(label_size + job->size);
        if (label_size)
            memcpy(text, job->label, label_size);
        if (job->size)
            memcpy(text + label_size, job->message, job->size);
        job->valid =
            !crypto_sign_verify_detached(job->signature, text, label_size + job->size, job->key);
        free(text);
    }
}

const char *lanes_backend_name(void)
{
    return "portable";
}
