/* A library of one's own, for Cypher to call: streams.conf beside this file declares its functions.
 *
 *     cc -O2 -shared -fPIC -o "$NEO4J_HOME/conf/libgeo.so" geo.c -lm
 *
 * Queries call them from many threads at once, so they keep no state. */
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/* The geohash of a place, or NULL (Cypher's null) if there is no such place. The caller frees it. */
char *geohash(double latitude, double longitude, uint8_t length)
{
    static const char digits[] = "0123456789bcdefghjkmnpqrstuvwxyz";
    char *hash = fabs(latitude) <= 90 && fabs(longitude) <= 180 ? calloc(length + 1U, 1) : NULL;
    /* Each coordinate as a fraction of its range, whose binary digits are taken in turn. */
    double fractions[] = {(longitude + 180) / 360, (latitude + 90) / 180};
    unsigned digit = 0;
    for (unsigned bit = 0; hash && bit < 5U * length; bit++) {
        double *fraction = &fractions[bit % 2];
        bool upper_half = *fraction >= 0.5;
        *fraction = 2 * *fraction - upper_half;
        digit = (2 * digit + upper_half) % 32;
        hash[bit / 5] = digits[digit];
    }
    return hash;
}

/* The Euclidean distance between two vectors. */
double distance(const double *a, const double *b, size_t dimensions)
{
    double sum = 0;
    for (size_t i = 0; i < dimensions; i++)
        sum += (a[i] - b[i]) * (a[i] - b[i]);
    return sqrt(sum);
}
