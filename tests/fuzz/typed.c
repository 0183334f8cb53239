// A coordinate, a length or a region that is accepted is in range, and a region has a cover.
#include <math.h>

#include "client/area.h"
#include "client/measure.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct length_rule rule = {-1000, 10000, .examples = ""};
    struct span span = {data, size};
    struct error error;
    double value;
    require(!measure_latitude(span, &value, &error) || fabs(value) <= 90);
    require(!measure_longitude(span, &value, &error) || fabs(value) <= 180);
    require(!measure_length(span, &rule, &value, &error) || (value >= -1000 && value <= 10000));

    char *text = fuzz_text(data, size);
    struct area area;
    struct subscribe subscribe;
    if (area_parse(text, &area, &error))
        require(areas_cover(&area, 1, &subscribe, &error) && subscribe.count > 0 &&
                subscribe.count <= MAX_CELLS);
    free(text);
    return 0;
}
