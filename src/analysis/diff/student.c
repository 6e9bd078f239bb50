#include "analysis/diff/student.h"

#include <math.h>

/* The chance that |t| is below sqrt(freedom) * tan(angle). For whole degrees the series ends. */
static double chance_within(double angle, unsigned freedom)
{
    unsigned odd = freedom % 2;
    double cosine = cos(angle), term = odd ? cosine : 1, sum = 0;
    for (unsigned power = odd; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double student_limit(double chance, unsigned freedom)
{
    double low = 0, high = M_PI_2;
    for (int halving = 0; halving < 48; halving++) {
        double middle = (low + high) / 2;
        *(chance_within(middle, freedom) < 1 - chance ? &low : &high) = middle;
    }
    return sqrt(freedom) * tan(high);
}
