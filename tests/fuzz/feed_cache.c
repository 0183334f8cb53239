// What is read of a relay cache reads the same once it has been written again.
#include "feed/cache.h"
#include "fuzz.h"

static struct buffer recode(struct span file)
{
    struct contact home = {{"home", 1}, {{1}}};
    struct roster roster;
    struct buffer out = {0};
    uint64_t issued_ms = 0;
    char *text = fuzz_text(file.data, file.size);
    roster_init(&roster, 4, &home, NULL, 0);
    cache_decode(text, &roster, &issued_ms);
    cache_encode(&out, &roster, issued_ms);
    roster_free(&roster);
    free(text);
    return out;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer once = recode((struct span){data, size}), twice = recode(buffer_span(&once));
    require(span_equal(buffer_span(&once), buffer_span(&twice)));
    buffer_free(&once);
    buffer_free(&twice);
    return 0;
}
