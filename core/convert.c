#include <internal/convert.h>

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);

/* glibc allocates nothing for it. */
static locale_t plain_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", NULL);
}

double lk_strtod(const char *text, char **end)
{
    return strtod_l(text, end, plain_locale());
}

void lk_format_real(char text[LK_REAL_TEXT], double value, bool single)
{
    const locale_t before = uselocale(plain_locale());
    for (int digits = single ? 6 : 15; digits <= 17; digits++) {
        (void)snprintf(text, LK_REAL_TEXT, "%.*g", digits, value);
        if (isnan(value) || (single ? (double)strtof(text, NULL) : strtod(text, NULL)) == value)
            break;
    }
    uselocale(before);
}

char *lk_demangle(const char *symbol)
{
    return strncmp(symbol, "_Z", 2) == 0 ? __cxa_demangle(symbol, NULL, NULL, &(int){0}) : NULL;
}
