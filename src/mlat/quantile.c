#include "mlat/quantile.h"

// Hoare's selection.
double quantile(double *values, size_t count, double share)
{
    ptrdiff_t low = 0, high = (ptrdiff_t)count - 1;
    ptrdiff_t wanted = (ptrdiff_t)(share * (double)high + 0.5);
    while (low < high) {
        double pivot = values[wanted];
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left <= right) {
                double held = values[left];
                values[left++] = values[right];
                values[right--] = held;
            }
        }
        low = right < wanted ? left : low;
        high = left > wanted ? right : high;
    }
    return values[wanted];
}
