/**
 * Records a durable job's results in its storage, and finds them again for a later driver.
 *
 * <p>The Job core is not journaled, and each attempt is an ordinary new job. The core asks {@code ResultRecorder} for a
 * recorded outcome before it starts a task, and has an outcome appended to the log before it shows it. An attempt's
 * number is its rank among the log's writers, so an earlier attempt is fenced off.
 */
@NullMarked
package dev.troupe.internal.durable;

import org.jspecify.annotations.NullMarked;
