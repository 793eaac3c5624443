/* The process that samples. It is apart from the caller so that killing or suspending the caller
 * never leaves a thread stopped, and so that it can wait for children and handle signals freely.
 *
 * Over their socket the caller sends signal numbers, a byte each. The worker sends a report when it
 * has begun, another when it has ended, and then the file. */
#ifndef SPROF_RECORD_WORKER_H
#define SPROF_RECORD_WORKER_H

#include <sampleprof/record.h>
#include <signal.h>

typedef struct sprof_worker_report {
  int32_t error_code; /* or 0 */
  char error[1024];
  sprof_record_summary summary;
  uint64_t file_size;
  uint64_t refusals;
  uint64_t foreign;
  uint64_t survivors; /* processes that still ran when the command's exit ended the sampling */
} sprof_worker_report;

/* For a new child with every signal blocked. The command gets `mask` in place of that. */
_Noreturn void sprof_worker_main(const sprof_record_options *options, int socket,
                                 const sigset_t *mask);

#endif
