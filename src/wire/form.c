#include "wire/form.h"

#include <sodium.h>

#include "base/memory.h"

static const char *label_of(uint8_t kind)
{
    static const char *const labels[] = {
        [RECORD_BATCH] = "tally batch",
        [RECORD_RECEIVER_INFO] = "tally receiver",
        [RECORD_RELAY_BATCH] = "tally relay batch",
        [RECORD_POSITIONS] = "tally positions",
    };
    return kind < COUNT(labels) ? labels[kind] : NULL;
}

bool form_is_signed_kind(uint8_t kind)
{
    return label_of(kind) != NULL;
}

bool form_decode(struct record record, struct form *form)
{
    bool chained = record.kind != RECORD_RECEIVER_INFO;
    size_t prefix = chained ? CHAINED_PREFIX_SIZE : INFO_PREFIX_SIZE;
    if (!form_is_signed_kind(record.kind) || record.body.size < prefix + SIGNATURE_SIZE)
        return false;
    const uint8_t *bytes = record.body.data;
    *form = (struct form){
        .kind = record.kind,
        .format = bytes[0],
        .key = (const struct key *)(bytes + 1),
        .boot = chained ? load_be(bytes + INFO_PREFIX_SIZE, 8) : 0,
        .sequence = chained ? load_be(bytes + INFO_PREFIX_SIZE + 8, 8) : 0,
        .body = record.body,
        .content = {bytes + prefix, record.body.size - prefix - SIGNATURE_SIZE},
    };
    return true;
}

struct lanes_signature form_signature(const struct form *form)
{
    size_t size = form->body.size - SIGNATURE_SIZE;
    return (struct lanes_signature){
        .key = form->key->bytes,
        .signature = form->body.data + size,
        .label = label_of(form->kind),
        .message = form->body.data,
        .size = size,
    };
}

size_t form_begin(struct buffer *out, uint8_t kind, const struct key *key)
{
    size_t start = record_begin(out, kind);
    buffer_put_be(out, 1, FORM_FORMAT);
    buffer_put(out, key, KEY_SIZE);
    return start;
}

static struct span body_from(const struct buffer *out, size_t start)
{
    return (struct span){out->data + start + RECORD_HEADER_SIZE,
                         out->size - start - RECORD_HEADER_SIZE};
}

void form_end(struct buffer *out, size_t start, const struct identity *signer)
{
    const char *label = label_of(out->data[start]);
    struct span body = body_from(out, start);
    struct buffer message = {0};
    buffer_put(&message, label, label ? strlen(label) + 1 : 0);
    buffer_put(&message, body.data, body.size);
    crypto_sign_detached(buffer_extend(out, SIGNATURE_SIZE), NULL, message.data, message.size,
                         signer->signing_secret);
    buffer_free(&message);
    record_end(out, start);
}

struct chain chain_new(void)
{
    struct chain chain = {0};
    randombytes_buf(&chain.boot, sizeof chain.boot);
    return chain;
}

size_t chain_begin(const struct chain *chain, struct buffer *out, uint8_t kind,
                   const struct key *key)
{
    size_t start = form_begin(out, kind, key);
    buffer_put_be(out, 8, chain->boot);
    buffer_put_be(out, 8, chain->sequence);
    return start;
}

void chain_end(struct chain *chain, struct buffer *out, size_t start, const struct identity *signer)
{
    form_end(out, start, signer);
    struct span body = body_from(out, start);
    hash_parts(chain->previous, &body, 1);
    chain->sequence++;
}
