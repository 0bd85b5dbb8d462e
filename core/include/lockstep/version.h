/* Which Lockstep this is, and which commit it is being run on. */
#ifndef LOCKSTEP_VERSION_H
#define LOCKSTEP_VERSION_H

#include <lockstep/status.h>

LK_BEGIN_API

/* Such as "0.1.0". */
const char *lk_version(void);

/* The commit under test: $LOCKSTEP_COMMIT if it is set, else that of the git checkout around the
 * working folder, with "-dirty" if it has changes, else "unknown". Looked up once; not thread-safe.
 */
const char *lk_commit(void);

LK_END_API
#endif
