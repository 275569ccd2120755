"""`exp` and `tanh` for float32, in C that the compiler can copy into a loop and put in vectors.

A library's are calls, round which a loop must store its registers, and they crawl on the -inf
of a mask. Ours are within a few units in the last place.
"""

ELEMENTARY = """\
#define INLINE static inline __attribute__((always_inline))

INLINE float two_to(int n) {
    union { int bits; float value; } power = {(n + 127) << 23};  // straight into the exponent
    return power.value;
}

// e^r - 1 for |r| < 0.35, by Taylor's series.
INLINE float series(float r) {
    float s = r * r;
    float low = 1.f / 2 + r * (1.f / 6), middle = 1.f / 24 + r * (1.f / 120);
    return r + s * (low + s * (middle + s * (1.f / 720 + r * (1.f / 5040))));
}

// x = n log(2) + r. Adding a huge number rounds to a whole one, and log(2) comes in two parts.
INLINE float nearest(float x) { return (x * 1.44269504f + 12582912.f) - 12582912.f; }
INLINE float rest(float x, float n) { return (x - n * 0.693359375f) + n * 2.12194440e-4f; }

INLINE float exp_float(float x) {
    float held = x > -104 ? (x < 89 ? x : 89) : -104;  // beyond these, the result is 0 or infinity
    float n = nearest(held), y = x <= -104 ? 0 : 1 + series(rest(held, n));
    y = y * two_to((int)n >> 1) * two_to((int)n - ((int)n >> 1));
    return x != x ? x : y;
}

INLINE float tanh_float(float x) {
    float twice = 2 * fabsf(x), held = twice < 20 ? twice : 20;
    float n = nearest(held), scale = two_to((int)n);
    float grown = series(rest(held, n)) * scale + (scale - 1);  // e^2|x| - 1, precise near 0 too
    return x != x ? x : copysignf(grown / (grown + 2), x);
}

#undef exp
#undef tanh
#define exp(x) _Generic((x), float: exp_float, default: exp)(x)
#define tanh(x) _Generic((x), float: tanh_float, default: tanh)(x)

"""
