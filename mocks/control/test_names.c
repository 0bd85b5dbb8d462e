#include "control/test_names.h"

#include <string.h>

void lk_test_name_clean(char clean[LK_TEST_NAME_BYTES], const char *name)
{
    size_t length = 0;
    for (; name[length] && length + 1 < LK_TEST_NAME_BYTES; length++)
        clean[length] = (char)((unsigned char)name[length] < ' ' ? ' ' : name[length]);
    clean[length] = '\0';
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
