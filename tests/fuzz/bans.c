// A file of bans that parses must still do so after a ban and an unban, and show each.
#include "service/bans.h"
#include "fuzz.h"

// Returns whether it parses.
static bool lists(const char *text, const struct target *target, bool *listed)
{
    struct bans bans = {0};
    struct error error;
    bool parsed = bans_parse(&bans, text, &error);
    *listed = parsed && bans_have(&bans, target);
    bans_free(&bans);
    return parsed;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct target loopback = {.network = {{{[15] = 1}}, 128}};
    char *text = fuzz_text(data, size);
    bool before, after, parsed = lists(text, &loopback, &before);
    for (int banned = 0; banned < 2; banned++) {
        struct buffer edited = {0};
        bool found = bans_edit(text, &loopback, banned, &edited);
        // A network takes 3 bytes at least, and at the limit a ban is refused.
        if (parsed && size < (size_t)3 * MAX_BANNED_NETWORKS)
            require(found == before && lists((char *)edited.data, &loopback, &after) &&
                    after == banned);
        buffer_free(&edited);
    }
    free(text);
    return 0;
}
