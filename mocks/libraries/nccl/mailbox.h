/* Messages between the ranks of a communicator, in order, whether those are threads or processes of
 * one machine. Each is a file, in the folder of the run. */
#pragma once

#include <lockstep/file.h>
#include <stdbool.h>
#include <stdint.h>

enum { LK_CHANNELS = 5 };

typedef struct {
    uint64_t sent, received;
} lk_turns;

typedef struct {
    lk_path prefix;
    int rank;
    int presence;                   /* a file that is locked for as long as this rank is there */
    lk_turns (*turns)[LK_CHANNELS]; /* for each peer */
} lk_mailbox;

/* `name` is the same for all ranks. */
bool lk_mailbox_open(lk_mailbox *box, const char *name, int rank, int size);
void lk_mailbox_close(lk_mailbox *box);

/* Does not wait. */
bool lk_mailbox_send(lk_mailbox *box, int channel, int to, const void *bytes, size_t count);

/* Waits. False if the message has another size, or if the sender has gone without sending it. */
bool lk_mailbox_receive(lk_mailbox *box, int channel, int from, void *bytes, size_t count);
