#include <lockstep/number.h>

#include <float.h>
#include <internal/convert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The exact decimal form of a double has at most 767 significant digits and 1074 decimals. */
enum { MAX_DIGITS = 1400, MAX_EXPONENT = 100000 };

/* A number as significant digits times a power of ten. */
typedef struct {
    char digits[MAX_DIGITS + 16];
    int count;
    uint64_t mantissa; /* meaningful while count <= 19 */
    int exponent;
    bool negative, integer;
} decimal;

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static const char *skip_spaces(const char *at)
{
    while (*at == ' ' || (*at >= '\t' && *at <= '\r'))
        at++;
    return at;
}

/* Returns the end of a run of digits. A run past the limit ends early, on a digit. */
static inline const char *take_digits(const char *at, decimal *number)
{
    int count = number->count;
    uint64_t mantissa = number->mantissa;
    for (; is_digit(*at) && count < MAX_DIGITS; at++) {
        number->digits[count++] = *at;
        mantissa = mantissa * 10 + (uint64_t)(*at - '0');
    }
    number->count = count;
    number->mantissa = mantissa;
    return at;
}

/* The length of the thousands separator at `at` if three digits follow it, else 0. */
static size_t group_separator(const char *at, char mark)
{
    size_t length = 0;
    if (*at == (mark == '.' ? ',' : '.') || *at == ' ' || *at == '\'')
        length = 1;
    else if (strncmp(at, "\u00a0", 2) == 0)
        length = 2;
    else if (strncmp(at, "\u202f", 3) == 0 || strncmp(at, "\u2019", 3) == 0)
        length = 3;
    at += length;
    return is_digit(at[0]) && is_digit(at[1]) && is_digit(at[2]) && !is_digit(at[3]) ? length : 0;
}

static const char *take_whole_part(const char *start, char mark, decimal *number)
{
    const char *at = take_digits(start, number);
    if (*at == mark || *at == '\0' || at == start || at - start > 3 || *start == '0')
        return at;
    for (size_t length; (length = group_separator(at, mark)) != 0;)
        at = take_digits(at + length, number);
    return at;
}

/* Returns NULL if no digit follows the 'e'. */
static const char *take_exponent(const char *at, decimal *number)
{
    const bool negative = *at == '-';
    at += *at == '-' || *at == '+';
    if (!is_digit(*at))
        return NULL;
    int exponent = 0;
    for (; is_digit(*at); at++)
        if (exponent < MAX_EXPONENT)
            exponent = exponent * 10 + (*at - '0');
    number->exponent += negative ? -exponent : exponent;
    return at;
}

static inline bool scan(const char *at, char mark, decimal *number)
{
    number->count = 0;
    number->mantissa = 0;
    number->exponent = 0;
    at = skip_spaces(at);
    number->negative = *at == '-';
    at = take_whole_part(at + (*at == '-' || *at == '+'), mark, number);
    const char *const whole_end = at;
    if (*at == mark) {
        const int whole_digits = number->count;
        at = take_digits(at + 1, number);
        number->exponent = whole_digits - number->count;
    }
    if (*at == 'e' || *at == 'E')
        at = take_exponent(at + 1, number);
    number->integer = at == whole_end;
    return at && number->count > 0 && *skip_spaces(at) == '\0';
}

static double magnitude(decimal *number)
{
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    /* Both operands are exact here, so the one rounding is the correct one. */
    if (number->count <= 19 && number->mantissa <= UINT64_C(1) << 53 &&
        abs(number->exponent) <= 22) {
        const double mantissa = (double)number->mantissa;
        return number->exponent < 0 ? mantissa / powers[-number->exponent]
                                    : mantissa * powers[number->exponent];
    }
    /* With 64 bits, both are exact up to 19 digits and 10^27. Rounding twice then does harm only if
     * the first rounding lands halfway between two doubles. */
    int zeros = 0;
    while (zeros < number->count && number->digits[zeros] == '0')
        zeros++;
    if (LDBL_MANT_DIG == 64 && number->count - zeros <= 19 && abs(number->exponent) <= 27) {
        const int half = abs(number->exponent) / 2;
        const long double power = (long double)powers[half] * powers[abs(number->exponent) - half];
        const long double wide =
            number->exponent < 0 ? number->mantissa / power : number->mantissa * power;
        uint64_t bits;
        memcpy(&bits, &wide, sizeof bits);
        if ((bits & 0x7FF) != 0x400)
            return (double)wide;
    }
    (void)snprintf(number->digits + number->count, 16, "e%d", number->exponent);
    return lk_strtod(number->digits, NULL);
}

static bool parse_non_finite(const char *at, double *value)
{
    static const char *const words[] = {"nan", "inf", "infinity"};
    at = skip_spaces(at);
    const double sign = *at == '-' ? -1.0 : 1.0;
    at += *at == '-' || *at == '+';
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        const size_t length = strlen(words[i]);
        if (strncasecmp(at, words[i], length) == 0 && *skip_spaces(at + length) == '\0') {
            *value = i == 0 ? (double)NAN : sign * (double)INFINITY;
            return true;
        }
    }
    return false;
}

bool lk_number_parse(const char *text, char mark, double *value)
{
    decimal number;
    if (!scan(text, mark, &number))
        return parse_non_finite(text, value);
    *value = number.negative ? -magnitude(&number) : magnitude(&number);
    return true;
}

bool lk_number_parse_integer(const char *text, char mark, int64_t *value)
{
    decimal number;
    if (!scan(text, mark, &number) || !number.integer || number.count > 19 ||
        number.mantissa > INT64_MAX)
        return false;
    *value = number.negative ? -(int64_t)number.mantissa : (int64_t)number.mantissa;
    return true;
}

char lk_number_mark(const char *text)
{
    decimal number;
    const bool point = scan(text, '.', &number);
    const bool comma = scan(text, ',', &number);
    if (point == comma)
        return 0;
    return point ? '.' : ',';
}
