#include "driver/work/shared_access.h"

static void publish(const lk_buffer *buffer, const lk_actor *actor, lk_moment moment,
                    lk_access_mode mode, const lk_byte_set *bytes)
{
    lk_text who = {0};
    lk_actor_describe(actor, &who);
    lk_share_publish(&buffer->share, lk_text_string(&who), actor->operation, moment, mode, bytes);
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
            publish(buffer, &past.actor, past.moment, past.mode, &bytes);
            lk_byte_set_clear(&bytes);
        }
    }
}

void lk_access_check_other_processes(const lk_job_access *now, const lk_byte_set *bytes)
{
    const lk_buffer *buffer = now->buffer;
    lk_shared_access other;
    if (lk_share_find_race(&buffer->share, now->mode, bytes, &other)) {
        lk_text who = {0};
        lk_actor_describe(&now->actor, &who);
        lk_finding(
            LK_FINDING_STREAM_RACE, lk_race_key_of(&now->actor, buffer, NULL).text,
            "%s %s %s at offset %" PRIu64 ", which another process (%.31s%.199s) %s and has not "
            "waited for",
            lk_text_string(&who), lk_access_verb(&now->actor, now->mode), buffer->region.name,
            other.begin, other.rank, other.who, lk_access_verb(&(lk_actor){0}, other.mode));
        lk_text_free(&who);
    }
    if (!now->actor.verb)
        publish(buffer, &now->actor, now->job->moment, now->mode, bytes);
}
