// A PROXY header is settled within its limit, and by its own bytes alone.
#include "wire/proxy.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct proxy_header header, again;
    enum proxy_result result = proxy_decode((struct span){data, size}, &header);
    require(result != PROXY_NEEDS_INPUT || size < PROXY_MAX_HEADER);
    if (result != PROXY_DECODED)
        return 0;
    require(header.size <= size);
    require(proxy_decode((struct span){data, header.size - 1}, &again) == PROXY_NEEDS_INPUT);
    require(proxy_decode((struct span){data, header.size}, &again) == PROXY_DECODED);
    require(again.size == header.size && again.port == header.port &&
            memcmp(&again.address, &header.address, sizeof header.address) == 0);
    return 0;
}
