/** The provider {@code aws}, which runs each node on an EC2 instance of its own. */
@NullMarked
package dev.troupe.internal.aws;

import org.jspecify.annotations.NullMarked;
