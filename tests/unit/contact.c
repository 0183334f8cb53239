#include "wire/contact.h"
#include "support.h"

#define KEY "A6EHv/POEL4dcN0Y50vAmWfk1jCbpQ1fHdyGZBJVMbg="

static struct contact contact;
static struct error error;

Test(contact, reads_the_same_however_it_was_typed)
{
    static const char *const texts[] = {
        "relay.example:10900=" KEY,      "relay.example=" KEY,
        " relay.example = " KEY " \r\n", "\"relay.example:10900=" KEY "\"",
        "relay.example='" KEY "'",
    };
    for (size_t i = 0; i < COUNT(texts); i++) {
        cr_assert(contact_parse(texts[i], &contact, &error), "%s", error.text);
        assert_text(contact_text(&contact).text, texts[0]);
    }
    struct contact other;
    cr_assert(contact_parse("Relay.Example=" KEY, &other, &error) &&
              contact_equal(&other, &contact));
    other.endpoint.port++;
    cr_assert_not(contact_equal(&other, &contact));
}

Test(contact, errors_name_the_part_that_is_wrong)
{
    static const char *const cases[][2] = {
        {"relay.example:10900", "not HOST:PORT=KEY"},
        {KEY, "not HOST:PORT=KEY"},
        {":10900=" KEY, "needs a host"},
        {"relay.example:99999=" KEY, "the port"},
        {"2001:db8::1=" KEY, "brackets"},
        {"relay.example=abc", "'abc' is not a key"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_fails(contact_parse(cases[i][0], &contact, &error), &error, cases[i][1]);
    char text[400];
    snprintf(text, sizeof text, "a%0249d=" KEY, 0);
    assert_fails(contact_parse(text, &contact, &error), &error, "at most 255 bytes");
    text[1] = 'a';
    cr_assert(contact_parse(text + 1, &contact, &error));
}

Test(contact, whatever_is_accepted_reads_back_the_same)
{
    struct random random = {1};
    size_t accepted = 0;
    for (int i = 0; i < 4000; i++) {
        struct span text = support_mutate(&random, BYTES("a.long.name.of.a.relay.example:80=" KEY));
        struct contact again;
        if (!contact_parse(support_text(text), &contact, &error))
            continue;
        accepted++;
        cr_assert(contact_parse(contact_text(&contact).text, &again, &error));
        cr_assert(contact_equal(&contact, &again));
    }
    cr_assert_gt(accepted, 50);
}
