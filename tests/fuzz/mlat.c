// Whatever receivers say and do, the engine survives and its fixes are well formed.
#include "../unit/mlat_mischief.h"
#include "crypto/identity.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    require(crypto_init(&(struct error){0}));
    mischief_run((struct span){data, size});
    return 0;
}
