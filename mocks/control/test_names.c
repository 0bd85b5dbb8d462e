#include "control/test_names.h"

#include <internal/table.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void lk_test_name_clean(char clean[LK_TEST_NAME_BYTES], const char *name)
{
    size_t length = 0;
    for (; name[length] && length + 1 < LK_TEST_NAME_BYTES; length++)
        clean[length] = (char)((unsigned char)name[length] < ' ' ? ' ' : name[length]);
    clean[length] = '\0';
    if (!name[length])
        return;
    enum { ENDING_BYTES = sizeof "..." + 16 };
    length = LK_TEST_NAME_BYTES - ENDING_BYTES;
    while (length && (clean[length] & 0xc0) == 0x80) /* inside a character of UTF-8 */
        length--;
    (void)snprintf(clean + length, ENDING_BYTES, "...%016" PRIx64, lk_hash(name, strlen(name)));
}

size_t lk_finding_length(const char *message)
{
    const char *mark = strstr(message, LK_TEST_MARK);
    return mark ? (size_t)(mark - message) : strlen(message);
}

const char *lk_finding_test(const char *message)
{
    const char *end = message + lk_finding_length(message);
    return *end ? end + strlen(LK_TEST_MARK) : end;
}
