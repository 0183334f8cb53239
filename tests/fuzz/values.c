// Values as people and peers write them: whatever is accepted reads back the same.
#include <jansson.h>

#include "base/text.h"
#include "fuzz.h"
#include "wire/contact.h"

static struct error error;

static void read_places(const char *text)
{
    struct network networks[2];
    if (network_parse(text, networks, &error))
        require(network_parse(network_text(networks).text, networks + 1, &error) &&
                memcmp(networks, networks + 1, sizeof *networks) == 0);
    struct endpoint endpoints[2];
    if (endpoint_parse(text, 1, endpoints, &error))
        require(endpoint_parse(endpoint_text(endpoints).text, 0, endpoints + 1, &error) &&
                strcmp(endpoints[0].host, endpoints[1].host) == 0 &&
                endpoints[0].port == endpoints[1].port);
    struct contact contacts[2];
    if (contact_parse(text, contacts, &error))
        require(contact_parse(contact_text(contacts).text, contacts + 1, &error) &&
                contact_equal(contacts, contacts + 1));
}

static void read_key(const char *text)
{
    struct key key;
    if (!key_parse(text, &key, &error))
        return;
    struct key_text digits = key_text(&key);
    for (const char *digit = digits.text; *digit != '='; digit++) {
        text = strchr(text, *digit);
        require(text++ != NULL);
    }
}

static void print(struct span text)
{
    struct buffer out = {0};
    text_put_printable(&out, text);
    json_t *string = json_stringn((char *)out.data, out.size);
    require(string && out.size <= 4 * text.size);
    for (size_t i = 0; i < out.size; i++)
        require(out.data[i] >= ' ');
    json_decref(string);
    buffer_free(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);
    uint64_t number;
    if (text_to_number(text, 1, 1000, &number, &error))
        require(number >= 1 && number <= 1000);
    read_places(text);
    read_key(text);
    struct span trimmed = text_trim((struct span){data, size});
    require(span_equal(text_trim(trimmed), trimmed));
    print(trimmed);
    free(text);
    return 0;
}
