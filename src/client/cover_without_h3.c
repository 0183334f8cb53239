#include "client/cover.h"

// Only the mode field is checked here. The relay checks the rest.
bool cover_is_cell(uint64_t cell)
{
    return cell >> 56 == 0x08;
}

bool cover_circles(const struct area *areas, size_t count, struct subscribe *subscribe,
                   struct error *error)
{
    (void)areas, (void)count, (void)subscribe;
    return error_set(error, "this tallyho was built without H3: give --region as cells");
}
