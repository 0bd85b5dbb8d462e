#include <lockstep/report.h>

#include <ctype.h>
#include <stdlib.h>

bool lk_shard_parse(const char *text, size_t *shard, size_t *shards)
{
    char *end;
    if (!isdigit((unsigned char)text[0]))
        return false;
    *shard = strtoul(text, &end, 10);
    if (end[0] != '/' || !isdigit((unsigned char)end[1]))
        return false;
    *shards = strtoul(end + 1, &end, 10);
    return !*end && *shard >= 1 && *shard <= *shards && *shards <= LK_MOST_SHARDS;
}
