#include "driver/work/shared_access.h"

#include <unistd.h>

static void publish(const lk_share *share, const lk_actor *actor, lk_moment moment,
                    lk_access_mode mode, const lk_byte_set *bytes)
{
    lk_text who = {0};
    lk_actor_describe(actor, &who);
    lk_share_publish(share, lk_text_string(&who), actor->operation, moment, mode, bytes);
    lk_text_free(&who);
}

static bool is_operation(const lk_actor *actor, lk_access_mode mode, const void *operation)
{
    (void)mode;
    return actor->operation == *(const uint64_t *)operation && !actor->is_flag;
}

static bool is_before(const lk_actor *actor, lk_access_mode mode, const void *operation)
{
    (void)mode;
    return actor->operation < *(const uint64_t *)operation;
}

void lk_access_publish_unfinished(const lk_buffer *buffer)
{
    enum { MOST_OPERATIONS = 8 };
    for (unsigned mode = LK_READS; mode <= LK_UPDATES_ATOMICALLY; mode *= 2) {
        lk_conflict past = {.actor.operation = UINT64_MAX, .mode = LK_READS};
        for (int i = 0; i < MOST_OPERATIONS; i++) {
            const uint64_t later = past.actor.operation;
            if (!lk_accesses_find(&buffer->history,
                                  (lk_search){&lk_host_clock, mode, is_before, &later}, NULL,
                                  &past))
                break;
            lk_byte_set bytes = {0};
            lk_accesses_collect(
                &buffer->history,
                (lk_search){&lk_host_clock, mode, is_operation, &past.actor.operation}, &bytes);
            publish(&buffer->share, &past.actor, past.moment, past.mode, &bytes);
            lk_byte_set_clear(&bytes);
        }
    }
}

/* The share starts at `offset` of the buffer, and `bytes` count from there. */
static void check_share(const lk_job_access *now, const lk_share *share, uint64_t offset,
                        const lk_byte_set *bytes)
{
    const lk_buffer *buffer = now->buffer;
    lk_shared_access other;
    if (lk_share_find_race(share, now->mode, bytes, &other)) {
        lk_text who = {0};
        lk_actor_describe(&now->actor, &who);
        lk_finding(LK_FINDING_STREAM_RACE, lk_race_key_of(&now->actor, buffer, NULL).text,
                   "%s %s %s at offset %" PRIu64
                   ", which another process (%.31s%.199s) %s and has not "
                   "waited for",
                   lk_text_string(&who), lk_access_verb(&now->actor, now->mode),
                   buffer->region.name, offset + other.begin, other.rank, other.who,
                   lk_access_verb(&(lk_actor){0}, other.mode));
        lk_text_free(&who);
    }
    if (!now->actor.verb)
        publish(share, &now->actor, now->job->moment, now->mode, bytes);
}

void lk_access_check_other_processes(const lk_job_access *now, const lk_byte_set *bytes)
{
    const lk_buffer *buffer = now->buffer;
    if (buffer->share.header)
        check_share(now, &buffer->share, 0, bytes);
    for (size_t i = 0; i < buffer->mappings.count && !now->actor.verb; i++) {
        const lk_mapping *mapping = &buffer->mappings.items[i];
        const uint64_t offset = mapping->address - buffer->region.address;
        const uint64_t end = offset + mapping->size;
        if (!mapping->share || lk_byte_set_find(bytes, offset, end, true) == end)
            continue;
        lk_byte_set part = {0};
        lk_must(lk_byte_set_copy(&part, 0, bytes, offset, mapping->size));
        check_share(now, mapping->share, offset, &part);
        lk_byte_set_clear(&part);
    }
}

/* A process that has been told to go on too early gets the time to do so. */
void lk_access_withdraw_finished(void)
{
    enum { PAUSES = 4, PAUSE_MICROSECONDS = 30000 };
    static unsigned pauses;
    if (pauses < PAUSES) {
        pauses++;
        usleep(PAUSE_MICROSECONDS);
    }
    lk_shares_review();
}
