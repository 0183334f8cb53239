// A capture's whole entries, written anew, are the file up to its cut.
#include "wire/capture.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct span rest = {data, size};
    struct error error;
    if (!capture_decode_header(&rest, &error))
        return 0;
    struct buffer out = {0};
    capture_encode_header(&out);
    for (struct capture_entry entry; capture_next(&rest, &entry);)
        capture_encode(&out, &entry);
    require(rest.size < CAPTURE_MAX_ENTRY &&
            span_equal(buffer_span(&out), (struct span){data, size - rest.size}));
    buffer_free(&out);
    return 0;
}
