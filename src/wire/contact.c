#include "wire/contact.h"

#include <strings.h>

#include "base/text.h"

// A record gives the length of "host:port" one byte.
enum { MAX_PLACE = UINT8_MAX };

static bool parse_trimmed(const char *text, struct contact *contact, struct error *error)
{
    const char *equals = strchr(text, '=');
    if (!equals || !equals[1])
        return error_set(error, "'%s' is not HOST:PORT=KEY; a relay logs its key when it starts",
                         text);
    struct span place = text_trim((struct span){(const uint8_t *)text, (size_t)(equals - text)});
    struct address_text copy;
    snprintf(copy.text, sizeof copy.text, "%.*s", (int)place.size, place.data);
    if (!endpoint_parse(copy.text, TALLY_PORT, &contact->endpoint, error))
        return false;
    if (!contact->endpoint.host[0] || strlen(endpoint_text(&contact->endpoint).text) > MAX_PLACE)
        return error_set(error, "'%s' needs a host, and at most %d bytes", copy.text, MAX_PLACE);
    return key_parse_public(equals + 1, &contact->key, error);
}

bool contact_parse(const char *text, struct contact *contact, struct error *error)
{
    struct span trimmed = text_trim(span_of_text(text));
    struct buffer copy = {0};
    buffer_printf(&copy, "%.*s", (int)trimmed.size, trimmed.data);
    bool parsed = parse_trimmed((char *)copy.data, contact, error);
    buffer_free(&copy);
    return parsed;
}

bool option_contact(const struct option_spec *spec, const char *text, void *field,
                    struct error *error)
{
    (void)spec;
    return contact_parse(text, field, error);
}

struct contact_text contact_text(const struct contact *contact)
{
    struct contact_text out;
    snprintf(out.text, sizeof out.text, "%s=%s", endpoint_text(&contact->endpoint).text,
             key_text(&contact->key).text);
    return out;
}

bool contact_equal(const struct contact *a, const struct contact *b)
{
    return key_equal(&a->key, &b->key) && a->endpoint.port == b->endpoint.port &&
           strcasecmp(a->endpoint.host, b->endpoint.host) == 0;
}
