// A file of bans that parses must print as one that parses to the same.
#include "service/bans.h"
#include "fuzz.h"

static bool reprint(const char *text, struct buffer *out)
{
    struct bans bans = {0};
    struct error error;
    bool parsed = bans_parse(&bans, text, &error);
    bans_print(&bans, out);
    bans_free(&bans);
    return parsed;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);
    struct buffer once = {0}, twice = {0};
    if (reprint(text, &once))
        require(reprint((char *)once.data, &twice) &&
                span_equal(buffer_span(&once), buffer_span(&twice)));
    buffer_free(&once);
    buffer_free(&twice);
    free(text);
    return 0;
}
